package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.broker.SecuredListener;
import dev.firn.testing.Database;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.apache.commons.io.IOUtils;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/**
 * Stands in front of a real server, as RDS's login does: it wants TLS, asks for the password in
 * clear text, and checks that as a token. The server itself lets the user in unasked.
 */
public final class MockRds implements AutoCloseable {
  public static final String REGION = "eu-west-1";
  public static final String KEY_ID = "AKIDFIRNTEST";
  public static final String SECRET = "not-a-real-secret";

  private static final DateTimeFormatter AMZ_DATE =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'").withZone(ZoneOffset.UTC);
  private static final int CLIENT_SSL = 0x800;
  private static final int CLIENT_DATABASE_AND_ATTRIBUTES = 0x8 | 0x100000;
  private static final int CLIENT_PLUGIN_AUTH = 0x80000;

  private final Database database;
  private final SSLContext tls;
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final List<String> accepted = new CopyOnWriteArrayList<>();
  private volatile Instant expiredUpTo = Instant.EPOCH;

  public MockRds(Database database, Path dir) throws IOException {
    this.database = database;
    ConfigDef options = new ConfigDef().withClientSslSupport();
    DefaultSslEngineFactory factory = new DefaultSslEngineFactory();
    factory.configure(
        new AbstractConfig(options, SecuredListener.in(dir).brokerSettings(), false).values());
    this.tls = factory.sslContext();
    threads.execute(this::accept);
  }

  /** Makes a user whom the server itself asks for nothing. */
  public String newUser() throws IOException {
    String user = "iam_" + database.name();
    if (database.isPostgres()) {
      Path rules = Path.of(database.query("SHOW hba_file").get(0));
      Files.writeString(
          rules, "host all " + user + " 127.0.0.1/32 trust\n" + Files.readString(rules));
      database.execute("CREATE ROLE " + user + " LOGIN SUPERUSER", "SELECT pg_reload_conf()");
    } else {
      database.execute("CREATE USER " + user, "GRANT ALL ON *.* TO " + user);
    }
    return user;
  }

  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  List<String> acceptedTokens() {
    return accepted;
  }

  /** Ends every connection, as if a quarter of an hour had passed since its token was signed. */
  public void expireTokensAndDisconnect() {
    expiredUpTo = Instant.now();
    sockets.forEach(IOUtils::closeQuietly);
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        sockets.add(client);
        threads.execute(() -> serve(client));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void serve(Socket plain) {
    try (plain;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), database.server().port())) {
      plain.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      Socket client =
          database.isPostgres() ? logInToPostgres(plain, server) : logInToMySql(plain, server);
      threads.execute(() -> pass(server, client, plain));
      pass(client, server, server);
    } catch (IOException | GeneralSecurityException refusedOrGone) {
      // Closing is the answer.
    }
  }

  private static void pass(Socket from, Socket to, Socket beneath) {
    try (beneath) {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException gone) {
      // The other direction ends with it.
    }
  }

  private Socket logInToPostgres(Socket plain, Socket server)
      throws IOException, GeneralSecurityException {
    plain.getInputStream().readNBytes(8); // The request for TLS.
    plain.getOutputStream().write('S');
    Socket client = secured(plain);
    DataInputStream in = new DataInputStream(client.getInputStream());
    byte[] startup = in.readNBytes(in.readInt() - 4);
    List<String> words = List.of(new String(startup, 4, startup.length - 4, UTF_8).split("\0", -1));
    client.getOutputStream().write(new byte[] {'R', 0, 0, 0, 8, 0, 0, 0, 3});
    in.readByte();
    if (!accepts(in.readNBytes(in.readInt() - 4), words.get(words.indexOf("user") + 1))) {
      client.getOutputStream().write('E');
      client
          .getOutputStream()
          .write(counted("SFATAL\0C28000\0MPAM authentication failed\0\0".getBytes(UTF_8)));
      throw new IOException("refused");
    }
    server.getOutputStream().write(counted(startup));
    return client;
  }

  private static byte[] counted(byte[] body) {
    return ByteBuffer.allocate(body.length + 4).putInt(body.length + 4).put(body).array();
  }

  private Socket logInToMySql(Socket plain, Socket server)
      throws IOException, GeneralSecurityException {
    byte[] greeting = read(server);
    greeting[new String(greeting, ISO_8859_1).indexOf(0) + 15] |= (byte) (CLIENT_SSL >> 8);
    write(plain, 0, greeting);
    read(plain); // The request for TLS.
    Socket client = secured(plain);
    byte[] login = read(client);
    String user = new String(login, 32, login.length - 32, ISO_8859_1).split("\0", 2)[0];
    write(client, 3, "\376mysql_clear_password\0".getBytes(ISO_8859_1));
    ByteBuffer head = ByteBuffer.wrap(login).order(ByteOrder.LITTLE_ENDIAN);
    if (!accepts(read(client), user) || (head.getInt(0) & CLIENT_PLUGIN_AUTH) == 0) {
      write(client, 5, "\377\025\004#28000Access denied".getBytes(ISO_8859_1));
      throw new IOException("refused");
    }
    head.putInt(0, head.getInt(0) & ~CLIENT_SSL & ~CLIENT_DATABASE_AND_ATTRIBUTES);
    // The greeting ends with the server's default plugin.
    String plugin = new String(greeting, ISO_8859_1).replaceFirst("(?s).*\0(?=.)", "");
    write(
        server,
        1,
        (new String(login, 0, 32, ISO_8859_1) + user + "\0\0" + plugin).getBytes(ISO_8859_1));
    write(client, 5, read(server));
    return client;
  }

  private static byte[] read(Socket from) throws IOException {
    DataInputStream in = new DataInputStream(from.getInputStream());
    return in.readNBytes(Integer.reverseBytes(in.readInt()) & 0xFFFFFF);
  }

  private static void write(Socket to, int sequence, byte[] body) throws IOException {
    ByteBuffer packet = ByteBuffer.allocate(body.length + 4).order(ByteOrder.LITTLE_ENDIAN);
    to.getOutputStream().write(packet.putInt(body.length | (sequence << 24)).put(body).array());
  }

  private Socket secured(Socket plain) throws IOException {
    SSLSocket socket = (SSLSocket) tls.getSocketFactory().createSocket(plain, null, true);
    socket.startHandshake();
    return socket;
  }

  /** Signature version 4, worked out here so that the SDK is not its own judge. */
  private boolean accepts(byte[] password, String user) throws GeneralSecurityException {
    String token = new String(password, UTF_8).replace("\0", "");
    if (!token.startsWith(address() + "/?")) {
      return false;
    }
    Map<String, String> query = new TreeMap<>();
    for (String pair : token.substring(token.indexOf('?') + 1).split("&", -1)) {
      query.put(pair.split("=", 2)[0], pair.split("=", 2)[1]);
    }
    String signature = query.remove("X-Amz-Signature");
    String date = query.get("X-Amz-Date");
    List<String> scope = List.of(date.substring(0, 8), REGION, "rds-db", "aws4_request");
    String request =
        "GET\n/\n%s\nhost:%s\n\nhost\n%s"
            .formatted(
                query.entrySet().stream().map(Object::toString).collect(Collectors.joining("&")),
                address(),
                sha256(""));
    byte[] key = ("AWS4" + SECRET).getBytes(UTF_8);
    for (String part : scope) {
      key = hmac(key, part);
    }
    String signed =
        String.join("\n", "AWS4-HMAC-SHA256", date, String.join("/", scope), sha256(request));
    Instant at = AMZ_DATE.parse(date, Instant::from);
    long life = Long.parseLong(query.get("X-Amz-Expires"));
    return HexFormat.of().formatHex(hmac(key, signed)).equals(signature)
        && query.get("X-Amz-Credential").equals(KEY_ID + "%2F" + String.join("%2F", scope))
        && query.get("Action").equals("connect")
        && query.get("DBUser").equals(user)
        && life <= 900
        && Instant.now().isBefore(at.plusSeconds(life))
        && at.isAfter(expiredUpTo)
        && accepted.add(token);
  }

  private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(text.getBytes(UTF_8));
  }

  private static String sha256(String text) throws GeneralSecurityException {
    return HexFormat.of()
        .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
  }

  @Override
  public void close() throws IOException {
    listener.close();
    sockets.forEach(IOUtils::closeQuietly);
    threads.shutdown();
  }
}
