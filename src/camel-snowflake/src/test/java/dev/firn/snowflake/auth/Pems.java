package dev.firn.snowflake.auth;

import java.io.IOException;
import java.io.StringWriter;
import java.security.PrivateKey;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.bouncycastle.openssl.jcajce.JcePEMEncryptorBuilder;

/** Writes keys as OpenSSL does. */
public final class Pems {
  private static final BouncyCastleProvider PROVIDER = new BouncyCastleProvider();

  private Pems() {}

  static String pkcs8(PrivateKey key) throws IOException {
    return of(new JcaPKCS8Generator(key, null));
  }

  public static String pkcs8(PrivateKey key, ASN1ObjectIdentifier cipher, String passphrase)
      throws Exception {
    return of(
        new JcaPKCS8Generator(
            key,
            new JceOpenSSLPKCS8EncryptorBuilder(cipher)
                .setProvider(PROVIDER)
                .setPassword(passphrase.toCharArray())
                .build()));
  }

  static String pkcs1(PrivateKey key, String passphrase) throws IOException {
    return of(
        new org.bouncycastle.openssl.jcajce.JcaMiscPEMGenerator(
            key,
            new JcePEMEncryptorBuilder("AES-256-CBC")
                .setProvider(PROVIDER)
                .build(passphrase.toCharArray())));
  }

  /** A private key comes out as PKCS#1. */
  static String of(Object key) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(key);
    }
    return text.toString();
  }

  public static PrivateKey read(String file) {
    return PrivateKeys.read(file, null);
  }
}
