package dev.firn.e2e;

import dev.firn.demo.database.LocalDatabase;
import dev.firn.testing.Database;
import dev.firn.testing.Programs;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** A real PgBouncer on loopback, which serves one database under the name of each pool mode. */
final class PgBouncer implements AutoCloseable {
  private static final String CONFIGURATION =
      """
      [databases]
      session = host=127.0.0.1 port=%1$d dbname=%2$s pool_mode=session
      transaction = host=127.0.0.1 port=%1$d dbname=%2$s pool_mode=transaction pool_size=1
      [pgbouncer]
      listen_addr = 127.0.0.1
      listen_port = %3$d
      unix_socket_dir =
      auth_type = scram-sha-256
      auth_file = users
      ignore_startup_parameters = extra_float_digits
      %4$s
      """;

  private final LocalDatabase server;
  private final int port;
  private final Process process;

  PgBouncer(Database db, Path dir) throws IOException {
    Path program = Programs.folderOf("pgbouncer").resolve("pgbouncer");
    server = db.server();
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }
    // It refuses to run as root.
    String user = System.getProperty("user.name").equals("root") ? "user = nobody" : "";
    Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.writeString(
        dir.resolve("users"), "\"%s\" \"%s\"\n".formatted(server.user(), server.password()));
    Files.writeString(
        dir.resolve("pgbouncer.ini"),
        CONFIGURATION.formatted(server.port(), db.name(), port, user));
    process =
        new ProcessBuilder(program.toString(), "pgbouncer.ini")
            .directory(dir.toFile())
            .redirectError(dir.resolve("pgbouncer.log").toFile())
            .start();
    Rig.eventually(() -> new Socket(InetAddress.getLoopbackAddress(), port).close());
  }

  String url(String mode) {
    return "postgresql://%s@127.0.0.1:%d/%s".formatted(server.user(), port, mode);
  }

  Connection connect(String mode) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:%d/%s".formatted(port, mode),
        server.user(),
        server.password());
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
