package dev.firn.demo.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.broker.OwnerOnlyFiles;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A throwaway database server in a child process, on a loopback port, with a random password. */
public abstract sealed class LocalDatabase implements AutoCloseable
    permits LocalPostgres, LocalMySql {
  static final String HOST = "127.0.0.1";

  private static final Duration START_LIMIT = Duration.ofMinutes(3);

  private final String scheme;
  private final String user;
  private final Path dir;
  private final List<String> options;
  private final int port;
  private final String password;
  private @Nullable Process process;

  LocalDatabase(String scheme, String user, Path dir, String... options) throws IOException {
    this.scheme = scheme;
    this.user = user;
    this.dir = Files.createDirectories(dir).toAbsolutePath();
    this.options = Arrays.stream(options).map(o -> o.startsWith("--") ? o : "--" + o).toList();
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getAllByName(HOST)[0])) {
      this.port = probe.getLocalPort();
    }
    Path secret = this.dir.resolve("password");
    if (!Files.exists(secret)) {
      OwnerOnlyFiles.write(secret, UUID.randomUUID().toString());
    }
    this.password = Files.readString(secret);
  }

  public int port() {
    return port;
  }

  /** The administrator. */
  public String user() {
    return user;
  }

  public String password() {
    return password;
  }

  /** The value for {@code source.*.url}, without the password. */
  public String url(String database) {
    return scheme + "://" + user + "@" + address(database);
  }

  /** Connects as the administrator. An empty name stands for no database in particular. */
  public Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:" + driver() + "://" + address(database) + driverOptions(), user, password);
  }

  /** Starts the server, on the same port and data, after killing it if it runs. */
  public synchronized void restart() throws IOException {
    kill();
    List<String> command = new ArrayList<>(serverCommand());
    command.addAll(options);
    Process started = launch(command);
    process = started;
    long deadline = System.nanoTime() + START_LIMIT.toNanos();
    while (!answers()) {
      if (ended(started, Duration.ofMillis(100)) || System.nanoTime() - deadline > 0) {
        kill();
        throw failure(getClass().getSimpleName() + " did not start");
      }
    }
  }

  /** Ends the server as a crash would. */
  public synchronized void kill() {
    if (process != null) {
      List<ProcessHandle> children = process.descendants().toList();
      process.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
      process = null;
    }
  }

  /** Stops the server and leaves its directory. */
  @Override
  public void close() {
    kill();
  }

  /** As a JDBC URL names it. */
  String driver() {
    return scheme;
  }

  String driverOptions() {
    return "";
  }

  abstract List<String> serverCommand();

  final Path dir() {
    return dir;
  }

  final Path data() {
    return dir.resolve("data");
  }

  /** Runs one of the server's tools to its end. */
  final void run(List<String> command) throws IOException {
    Process tool = launch(command);
    if (!ended(tool, START_LIMIT) || tool.exitValue() != 0) {
      tool.destroyForcibly();
      throw failure(String.join(" ", command) + " failed");
    }
  }

  static boolean isRoot() {
    return "root".equals(System.getProperty("user.name"));
  }

  /** The folders with the program: the variable's, those on PATH, and then the others. */
  static Stream<Path> foldersWith(String program, String variable, List<Path> others) {
    String folders =
        System.getenv().getOrDefault(variable, "")
            + File.pathSeparator
            + System.getenv().getOrDefault("PATH", "");
    return Stream.concat(
            Arrays.stream(folders.split(File.pathSeparator))
                .filter(f -> !f.isEmpty())
                .map(Path::of),
            others.stream())
        .filter(folder -> Files.isExecutable(folder.resolve(program)))
        .map(Path::toAbsolutePath);
  }

  /** What the program prints for {@code --version}, or nothing if it does not run. */
  static String versionOf(Path program) {
    try {
      Process process =
          new ProcessBuilder(program.toString(), "--version")
              .redirectError(Redirect.DISCARD)
              .start();
      return new String(process.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException missing) {
      return "";
    }
  }

  private String address(String database) {
    return HOST + ":" + port + "/" + URLEncoder.encode(database, UTF_8).replace("+", "%20");
  }

  private boolean answers() {
    try {
      connect("").close();
      return true;
    } catch (SQLException notYet) {
      return false;
    }
  }

  private Process launch(List<String> command) throws IOException {
    return new ProcessBuilder(command)
        .directory(dir.toFile())
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(log().toFile()))
        .start();
  }

  private Path log() {
    return dir.resolve("server.log");
  }

  private IOException failure(String what) throws IOException {
    List<String> lines = new String(Files.readAllBytes(log()), UTF_8).lines().toList();
    List<String> last = lines.subList(Math.max(0, lines.size() - 4), lines.size());
    return new IOException(what + ". The end of " + log() + ": " + String.join(" ", last));
  }

  private static boolean ended(Process child, Duration wait) throws InterruptedIOException {
    try {
      return child.waitFor(wait.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      child.destroyForcibly();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a database server");
    }
  }
}
