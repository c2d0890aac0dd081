package dev.firn.cli.setup;

import java.io.IOException;
import java.io.StringWriter;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.bouncycastle.operator.OperatorCreationException;

/** A new key pair in PEM, with the private half as encrypted PKCS#8. */
record PemKeyPair(String privatePem, String publicPem) {
  private static final int BITS = 2048;
  private static final int ITERATIONS = 100_000;

  static PemKeyPair generate(String passphrase) throws IOException {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(BITS);
      KeyPair pair = generator.generateKeyPair();
      JceOpenSSLPKCS8EncryptorBuilder cipher =
          new JceOpenSSLPKCS8EncryptorBuilder(PKCS8Generator.AES_256_CBC)
              .setProvider(new BouncyCastleProvider())
              .setPRF(PKCS8Generator.PRF_HMACSHA256)
              .setIterationCount(ITERATIONS)
              .setPassword(passphrase.toCharArray());
      return new PemKeyPair(
          pem(new JcaPKCS8Generator(pair.getPrivate(), cipher.build()).generate()),
          pem(pair.getPublic()));
    } catch (GeneralSecurityException | OperatorCreationException e) {
      throw new IOException("This Java cannot make an encrypted RSA key", e);
    }
  }

  private static String pem(Object content) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(content);
    }
    return text.toString();
  }

  @Override
  public String toString() {
    return "a key pair";
  }
}
