package dev.firn.testing;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.demo.database.LocalMariaDb;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Servers that all tests of a JVM share: each starts on first use and stops when the JVM ends. Work
 * in a database or under a name of your own, and never close one. Their zones are far from UTC, and
 * they do not wait for the disk.
 */
public final class Servers {
  private static final String[] POSTGRES_OPTIONS = {"fsync=off", "timezone=Asia/Kathmandu"};
  public static final boolean MARIADB_FOR_MYSQL =
      "mariadb".equals(System.getProperty("firn.mysql"));
  private static final String[] MYSQL_OPTIONS = {
    "default-time-zone=+05:45",
    "sync-binlog=0",
    "innodb-flush-log-at-trx-commit=2",
    "innodb-flush-method=nosync",
    "innodb-doublewrite=OFF"
  };

  private static final Shared<LocalPostgres> POSTGRES =
      new Shared<>(dir -> LocalPostgres.start(dir, POSTGRES_OPTIONS));
  private static final Shared<LocalPostgres> NEWEST_POSTGRES =
      new Shared<>(dir -> LocalPostgres.start(newestPostgresBin(), dir, POSTGRES_OPTIONS));
  private static final Shared<LocalMySql> MYSQL =
      new Shared<>(dir -> LocalMySql.start(dir, true, MYSQL_OPTIONS));
  private static final Shared<LocalMySql> MYSQL_WITHOUT_GTIDS =
      new Shared<>(dir -> LocalMySql.start(dir, false, MYSQL_OPTIONS));
  private static final Shared<LocalMariaDb> MARIADB =
      new Shared<>(dir -> LocalMariaDb.start(dir, MYSQL_OPTIONS));
  private static final Shared<EmbeddedBroker> KAFKA =
      new Shared<>(
          dir ->
              EmbeddedBroker.start(
                  dir, Map.of("log.flush.interval.messages", "" + Long.MAX_VALUE)));

  private Servers() {}

  public static LocalPostgres postgres() {
    return POSTGRES.get();
  }

  /** PostgreSQL 18, with PostGIS and pgvector. */
  public static LocalPostgres newestPostgres() {
    return NEWEST_POSTGRES.get();
  }

  /** The programs of {@link #newestPostgres}, for a server of your own. */
  public static Path newestPostgresBin() {
    return Programs.folderOf("pg_walsummary"); // Older versions lack it.
  }

  public static LocalMariaDb mariadb() {
    assumeMariaDb();
    return MARIADB.get();
  }

  public static void assumeMariaDb() {
    if (LocalMariaDb.find().isEmpty()) {
      Programs.skipWithout("mariadbd");
    }
  }

  /** With {@code -Dfirn.mysql=mariadb}, MariaDB takes its place. */
  public static LocalMySql mysql() {
    if (MARIADB_FOR_MYSQL) {
      return mariadb();
    }
    assumeMySql();
    return MYSQL.get();
  }

  public static LocalMySql mysqlWithoutGtids() {
    if (MARIADB_FOR_MYSQL) {
      return mariadb();
    }
    assumeMySql();
    return MYSQL_WITHOUT_GTIDS.get();
  }

  public static EmbeddedBroker kafka() {
    return KAFKA.get();
  }

  /** Skips the calling test where there is no MySQL, and fails it there with CI=true. */
  public static void assumeMySql() {
    if (LocalMySql.find().isEmpty()) {
      Programs.skipWithout("MySQL's mysqld");
    }
  }

  private interface Starter<T> {
    T start(Path dir) throws IOException;
  }

  private static final class Shared<T extends AutoCloseable> {
    private final Starter<T> starter;
    private T server;

    Shared(Starter<T> starter) {
      this.starter = starter;
    }

    synchronized T get() {
      if (server == null) {
        try {
          Path dir = Files.createTempDirectory("firn-test-server");
          Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(dir)));
          server = starter.start(dir);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      return server;
    }

    private synchronized void remove(Path dir) {
      try {
        if (server != null) {
          server.close();
        }
        try (Stream<Path> files = Files.walk(dir)) {
          files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        }
      } catch (Exception e) {
        throw new IllegalStateException("Could not remove the test server in " + dir, e);
      }
    }
  }
}
