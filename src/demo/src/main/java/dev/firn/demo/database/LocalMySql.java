package dev.firn.demo.database;

import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An installed MySQL server, with a row binlog. */
public final class LocalMySql extends LocalDatabase {
  private static final String NOT_INSTALLED =
      "--source mysql needs a mysqld on PATH. Install MySQL 8, name its folder in MYSQL_BIN, or leave the option out.";

  private final Path bin;
  private final boolean gtids;

  private LocalMySql(Path bin, Path dir, boolean gtids, String... options) throws IOException {
    super("mysql", "root", dir, options);
    this.bin = bin;
    this.gtids = gtids;
  }

  /** The folder with {@code mysqld}: MYSQL_BIN, one on PATH, or ~/.cache/firn/mysql/bin. */
  public static Optional<Path> find() {
    Path cache = Path.of(System.getProperty("user.home"), ".cache", "firn", "mysql", "bin");
    // MariaDB's packages have a mysqld too.
    return foldersWith("mysqld", "MYSQL_BIN", List.of(cache))
        .filter(folder -> versionOf(folder.resolve("mysqld")).matches("(?s)(?!.*MariaDB).+"))
        .findFirst();
  }

  /** Starts a server with GTIDs in the directory. Options read {@code name=value}. */
  public static LocalMySql start(Path dir, String... options) throws IOException {
    return start(dir, true, options);
  }

  public static LocalMySql start(Path dir, boolean gtids, String... options) throws IOException {
    Path bin = find().orElseThrow(() -> new SettingsException(NOT_INSTALLED));
    LocalMySql server = new LocalMySql(bin, dir, gtids, options);
    if (!Files.exists(server.data())) {
      server.initialize();
    }
    server.restart();
    return server;
  }

  private void initialize() throws IOException {
    Path script = Files.createTempFile(dir(), "init", ".sql");
    try {
      Files.writeString(script, "ALTER USER root@localhost IDENTIFIED BY '" + password() + "';\n");
      run(command("--initialize-insecure", "--init-file=" + script, "--skip-innodb-doublewrite"));
    } finally {
      Files.delete(script);
    }
  }

  private List<String> command(String... arguments) {
    List<String> command = new ArrayList<>();
    command.addAll(
        List.of(bin.resolve("mysqld").toString(), "--no-defaults", "--datadir=" + data()));
    if (isRoot()) {
      command.add("--user=root");
    }
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  List<String> serverCommand() {
    String gtidMode = gtids ? "ON" : "OFF";
    return command(
        "--bind-address=" + HOST,
        "--port=" + port(),
        "--socket=mysql.sock", // Relative to the data, since a socket's path must be short.
        "--loose-mysqlx=OFF",
        "--character-set-server=utf8mb4",
        "--log-bin=binlog",
        "--log-bin-trust-function-creators=ON",
        "--gtid-mode=" + gtidMode,
        "--enforce-gtid-consistency=" + gtidMode);
  }

  @Override
  String driverOptions() {
    return "?sslMode=DISABLED&allowPublicKeyRetrieval=true&allowMultiQueries=true";
  }
}
