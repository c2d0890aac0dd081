package dev.firn.demo.database;

import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** An installed MySQL server, with a row binlog. */
public sealed class LocalMySql extends LocalDatabase permits LocalMariaDb {
  private static final String NOT_INSTALLED =
      "--source mysql needs a mysqld on PATH. Install MySQL 8, name its folder in MYSQL_BIN, or leave the option out.";

  private final Path program;
  private final List<String> ownOptions;

  /**
   * @param ownOptions those in which MySQL and MariaDB differ
   */
  LocalMySql(String scheme, Path program, Path dir, List<String> ownOptions, String... options)
      throws IOException {
    super(scheme, "root", dir, options);
    this.program = program;
    this.ownOptions = ownOptions;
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
    String mode = gtids ? "ON" : "OFF";
    List<String> own =
        List.of("--loose-mysqlx=OFF", "--gtid-mode=" + mode, "--enforce-gtid-consistency=" + mode);
    LocalMySql server = new LocalMySql("mysql", bin.resolve("mysqld"), dir, own, options);
    if (!Files.exists(server.data())) {
      server.initialize(
          "ALTER USER root@localhost IDENTIFIED BY '%s';\n",
          script ->
              server.command(
                  "--initialize-insecure", "--init-file=" + script, "--skip-innodb-doublewrite"));
    }
    server.restart();
    return server;
  }

  /**
   * Makes the data directory by a command that is given a script, with the password put into it.
   */
  final void initialize(String sql, Function<Path, List<String>> command) throws IOException {
    Path script = Files.createTempFile(dir(), "init", ".sql");
    try {
      Files.writeString(script, sql.formatted(password()));
      run(command.apply(script));
    } finally {
      Files.delete(script);
    }
  }

  private List<String> command(String... arguments) {
    List<String> command = new ArrayList<>();
    command.addAll(List.of(program.toString(), "--no-defaults", "--datadir=" + data()));
    if (isRoot()) {
      command.add("--user=root");
    }
    command.addAll(List.of(arguments));
    return command;
  }

  @Override
  List<String> serverCommand() {
    List<String> command =
        command(
            "--bind-address=" + HOST,
            "--port=" + port(),
            "--socket=mysql.sock", // Relative to the data, since a socket's path must be short.
            "--character-set-server=utf8mb4",
            "--log-bin=binlog",
            "--log-bin-trust-function-creators=ON");
    command.addAll(ownOptions);
    return command;
  }

  @Override
  String driver() {
    return "mysql";
  }

  @Override
  String driverOptions() {
    return "?sslMode=DISABLED&allowPublicKeyRetrieval=true&allowMultiQueries=true";
  }
}
