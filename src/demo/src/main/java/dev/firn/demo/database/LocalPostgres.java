package dev.firn.demo.database;

import static java.util.Objects.requireNonNull;

import dev.firn.broker.OwnerOnlyFiles;
import io.zonky.test.db.postgres.embedded.DefaultPostgresBinaryResolver;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import io.zonky.test.db.postgres.util.LinuxUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A PostgreSQL server ready for logical replication: an installed one, else an embedded one. */
public final class LocalPostgres extends LocalDatabase {
  private static final String NOBODY = "65534";
  private static final Pattern MAJOR_VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");
  private static final int OLDEST_VERSION = 14;

  private final Path bin;
  private final List<String> dropRoot;

  private LocalPostgres(Path bin, Path dir, String... options) throws IOException {
    super("postgresql", "postgres", dir, options);
    // The folder on PATH may have links to only some of the programs.
    this.bin = requireNonNull(bin.resolve("initdb").toRealPath().getParent());
    this.dropRoot = isRoot() ? leaveRoot() : List.of();
  }

  /** Starts a server in the directory. Options read {@code name=value}. */
  public static LocalPostgres start(Path dir, String... options) throws IOException {
    Optional<Path> installed =
        foldersWith("initdb", "POSTGRES_BIN", usualFolders())
            .filter(LocalPostgres::hasUsableServer)
            .findFirst();
    return start(installed.isPresent() ? installed.get() : unpackEmbedded(dir), dir, options);
  }

  /** Starts the server whose programs are in {@code bin}. */
  public static LocalPostgres start(Path bin, Path dir, String... options) throws IOException {
    LocalPostgres server = new LocalPostgres(bin, dir, options);
    if (!Files.exists(server.data())) {
      server.run(
          server.command(
              "initdb",
              "--pgdata=" + server.data(),
              "--username=" + server.user(),
              "--pwfile=password",
              "--auth=scram-sha-256",
              "--encoding=UTF8",
              "--locale=C",
              "--no-sync"));
      // In the file, where ALTER SYSTEM can overrule them.
      Files.write(
          server.data().resolve("postgresql.conf"),
          List.of("wal_level = logical", "max_replication_slots = 64", "max_wal_senders = 64"),
          StandardOpenOption.APPEND);
    }
    server.restart();
    return server;
  }

  /**
   * Starts a standby of this server, with the same login. It follows through a physical slot that
   * has the name of its directory.
   */
  public LocalPostgres startStandby(Path dir, String... options) throws IOException {
    OwnerOnlyFiles.write(Files.createDirectories(dir).resolve("password"), password());
    LocalPostgres standby = new LocalPostgres(bin, dir, options);
    standby.run(
        standby.command(
            "pg_basebackup",
            "--pgdata=" + standby.data(),
            "--dbname=host=%s port=%d dbname=postgres user=%s password=%s"
                .formatted(HOST, port(), user(), password()),
            "--create-slot",
            "--slot=" + dir.getFileName(),
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync"));
    standby.restart();
    return standby;
  }

  /** Client packages, such as Homebrew's libpq, have an initdb and no server. */
  private static boolean hasUsableServer(Path bin) {
    Matcher version = MAJOR_VERSION.matcher(versionOf(bin.resolve("postgres")));
    return version.find() && Integer.parseInt(version.group(1)) >= OLDEST_VERSION;
  }

  /** Where packages put the server's programs without adding them to PATH; the newest first. */
  private static List<Path> usualFolders() {
    List<Path> folders = new ArrayList<>();
    folders.addAll(binFolders(Path.of("/usr/lib/postgresql"), ""));
    folders.addAll(binFolders(Path.of("/usr"), "pgsql-"));
    folders.addAll(binFolders(Path.of("/opt/homebrew/opt"), "postgresql"));
    folders.addAll(binFolders(Path.of("/usr/local/opt"), "postgresql"));
    return folders;
  }

  private static List<Path> binFolders(Path parent, String prefix) {
    File[] versions = parent.toFile().listFiles((unused, name) -> name.startsWith(prefix));
    return versions == null
        ? List.of()
        : Arrays.stream(versions)
            .sorted(Comparator.reverseOrder())
            .map(version -> version.toPath().resolve("bin"))
            .toList();
  }

  /** The library unpacks its programs only to start a server, and cannot restart or secure one. */
  private static Path unpackEmbedded(Path dir) throws IOException {
    Path programs = Files.createDirectories(dir.resolve("programs")).toAbsolutePath();
    try {
      EmbeddedPostgres.builder()
          .setOverrideWorkingDirectory(programs.toFile())
          // A resolver of its own, or the library would reuse the programs of an earlier directory.
          .setPgBinaryResolver(
              (system, machine) ->
                  DefaultPostgresBinaryResolver.INSTANCE.getPgBinary(system, machine))
          .setPGStartupWait(Duration.ofMinutes(1))
          .start()
          .close();
    } catch (IllegalStateException e) {
      throw new IOException(
          "The embedded PostgreSQL does not run here. Install PostgreSQL, or name the folder of its"
              + " initdb in POSTGRES_BIN",
          e);
    }
    return binFolders(programs, "PG-").get(0);
  }

  /** PostgreSQL refuses to run as root. In a user namespace it can still use root's directories. */
  private List<String> leaveRoot() throws IOException {
    if (LinuxUtils.isUnshareAvailable()) {
      return List.of("unshare", "--user");
    }
    run(List.of("chown", "-R", NOBODY, dir().toString()));
    return List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");
  }

  private List<String> command(String program, String... arguments) {
    List<String> command = new ArrayList<>(dropRoot);
    command.add(bin.resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  List<String> serverCommand() {
    return command(
        "postgres",
        "-D",
        data().toString(),
        "--listen_addresses=" + HOST,
        "--port=" + port(),
        "--unix_socket_directories=",
        "--max_connections=200");
  }

  @Override
  public void close() {
    try {
      // Unlike a kill, this frees the shared memory.
      run(command("pg_ctl", "stop", "--pgdata=" + data(), "--mode=immediate"));
    } catch (IOException notRunning) {
      // It was killed before, or is killed now.
    } finally {
      super.close();
    }
  }
}
