package dev.firn.standin;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.Properties;

/** The stand-in's one account, with what must stay the same across restarts. */
record StandInAccount(int port, PublicKey publicKey) {
  static final String DATABASE = "ANALYTICS";

  private static final String FILE = "account.properties";
  private static final String VERSION = "1";

  static Path privateKeyFile(Path dir) {
    return dir.resolve("key.p8");
  }

  static boolean existsIn(Path dir) {
    return Files.exists(dir.resolve(FILE));
  }

  static StandInAccount read(Path dir) throws IOException {
    Path file = dir.resolve(FILE);
    Properties stored = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      stored.load(reader);
    }
    if (!VERSION.equals(stored.getProperty("version"))) {
      throw StoredFormat.newer(file, stored.getProperty("version"), VERSION);
    }
    try {
      byte[] key = Base64.getDecoder().decode(stored.getProperty("public-key", ""));
      return new StandInAccount(
          Integer.parseInt(stored.getProperty("port", "")),
          KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(key)));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new IOException(file + " is damaged; use an empty directory", e);
    }
  }

  static StandInAccount create(Path dir, int port) throws IOException {
    KeyPair pair = newKeyPair();
    String key =
        Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(pair.getPrivate().getEncoded());
    write(
        privateKeyFile(dir),
        "-----BEGIN PRIVATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----\n");
    String publicKey = Base64.getEncoder().encodeToString(pair.getPublic().getEncoded());
    write(
        dir.resolve(FILE),
        "version=%s\nport=%s\npublic-key=%s\n".formatted(VERSION, port, publicKey));
    return new StandInAccount(port, pair.getPublic());
  }

  private static KeyPair newKeyPair() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has RSA", e);
    }
  }

  /** A temporary file is readable by its owner alone, and the move leaves no half-written file. */
  private static void write(Path file, String text) throws IOException {
    Path draft = Files.createTempFile(file.getParent(), "account", ".tmp");
    Files.writeString(draft, text);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
