package dev.firn.demo.database;

import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** An installed MariaDB server, with a row binlog. */
public final class LocalMariaDb extends LocalMySql {

  private static final String INSTALLER = "mariadb-install-db";
  private static final String NOT_INSTALLED =
      "--source mariadb needs a mariadbd on PATH. Install MariaDB 10.6 or later, name its folder in MARIADB_BIN, or leave the option out.";

  private LocalMariaDb(Path program, Path dir, String... options) throws IOException {
    super(
        "mariadb",
        program,
        dir,
        List.of("--binlog-format=ROW", "--innodb-log-file-size=16M"),
        options);
  }

  /** The folder with {@code mariadbd}: MARIADB_BIN, one on PATH, or where packages put it. */
  public static Optional<Path> find() {
    return foldersWith(
            "mariadbd", "MARIADB_BIN", List.of(Path.of("/usr/sbin"), Path.of("/usr/libexec")))
        .findFirst();
  }

  /** Starts a server in the directory. Options read {@code name=value}. */
  public static LocalMariaDb start(Path dir, String... options) throws IOException {
    Path bin = find().orElseThrow(() -> new SettingsException(NOT_INSTALLED));
    LocalMariaDb server = new LocalMariaDb(bin.resolve("mariadbd"), dir, options);
    if (!Files.exists(server.data())) {
      server.install(bin.toRealPath());
    }
    server.restart();
    return server;
  }

  /** The tool makes further administrators without a password, which the script removes. */
  private void install(Path bin) throws IOException {
    // MariaDB's own archives keep it apart, and packages do not.
    Path apart = bin.resolveSibling("scripts").resolve(INSTALLER);
    Path tool = Files.exists(apart) ? apart : bin.resolveSibling("bin").resolve(INSTALLER);
    initialize(
        """
        DELETE FROM mysql.global_priv WHERE User = 'root' AND Host <> 'localhost';
        UPDATE mysql.global_priv SET Priv = JSON_SET(Priv, '$.plugin', 'mysql_native_password', '$.authentication_string', PASSWORD('%s')) WHERE User = 'root';
        """,
        script ->
            List.of(
                tool.toString(),
                "--no-defaults",
                "--datadir=" + data(),
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--skip-name-resolve",
                "--innodb-log-file-size=16M",
                "--extra-file=" + script));
  }
}
