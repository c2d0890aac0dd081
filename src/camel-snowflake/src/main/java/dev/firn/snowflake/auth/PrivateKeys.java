package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.InvalidOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.ASN1BitString;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/** Reads an RSA private key as people have it: in a file or inline, however its lines were kept. */
final class PrivateKeys {
  private static final String MAKE_ONE =
      " Make one with: openssl genrsa 2048 | openssl pkcs8 -topk8 -v2 aes256 -out key.p8";
  private static final int LONGEST_FILE = 64 * 1024;
  private static final int LONGEST_PATH_SHOWN = 200;

  private static final Pattern PEM =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END ", Pattern.DOTALL);
  private static final Pattern CIPHER_HEADER =
      Pattern.compile("Proc-Type:\\s*4,ENCRYPTED\\s*(DEK-Info:\\s*[\\w-]+,\\p{XDigit}+)");
  private static final Pattern BARE_BASE64 =
      Pattern.compile("\\W{0,4}M[A-Za-z0-9+/=\\s\\\\]{200,}\\W?");
  private static final Pattern LINE_BREAK = Pattern.compile("\\\\+[rn]");

  private PrivateKeys() {}

  static RSAPrivateCrtKey read(String pathOrKey, @Nullable String passphrase) {
    return parse(textOf(pathOrKey), passphrase);
  }

  static String textOf(String pathOrKey) {
    String given = pathOrKey.strip();
    boolean inline = given.contains("-----") || BARE_BASE64.matcher(given).matches();
    return inline ? given : readFile(given);
  }

  static RSAPrivateCrtKey parse(String text, @Nullable String passphrase) {
    try (PEMParser parser = new PEMParser(new StringReader(tidyPem(text)))) {
      return toRsa(decrypt(parser.readObject(), passphrase));
    } catch (InvalidOptionException e) {
      throw e;
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      // The cause is left out, because a parser may quote its input.
      throw unreadable();
    }
  }

  private static String readFile(String path) {
    // What is no file may be a mangled key, which must not be shown.
    boolean showable = path.length() <= LONGEST_PATH_SHOWN && !path.matches("[A-Za-z0-9+/=]{60,}");
    String file = showable ? "The private key file " + path : "The private key file";
    String expanded =
        path.startsWith("~/") ? System.getProperty("user.home") + path.substring(1) : path;
    try (InputStream in = Files.newInputStream(Path.of(expanded))) {
      byte[] content = in.readNBytes(LONGEST_FILE);
      boolean binaryDer = content.length > 1 && content[0] == 0x30 && content[1] < 0;
      return binaryDer
          ? Base64.getEncoder().encodeToString(content)
          : new String(content, ISO_8859_1);
    } catch (AccessDeniedException e) {
      throw invalid(file + " may not be read by this user. Change its owner or permissions.");
    } catch (IOException | InvalidPathException e) {
      throw invalid(
          file
              + " does not exist or is no file. Give the path of a PEM file, or the whole key itself.");
    }
  }

  /** Restores the line breaks and markers that environment variables and settings files lose. */
  private static String tidyPem(String text) {
    String lines = LINE_BREAK.matcher(text).replaceAll("\n");
    Matcher pem = PEM.matcher(lines);
    String type = null;
    String body = lines;
    // A bundle may hold a certificate or the public key first.
    while ((type == null || !type.contains("PRIVATE")) && pem.find()) {
      type = pem.group(1);
      body = pem.group(2);
    }
    String headers = "";
    Matcher cipher = CIPHER_HEADER.matcher(body);
    if (cipher.find()) {
      headers = "Proc-Type: 4,ENCRYPTED\n" + cipher.group(1) + "\n\n";
      body = body.substring(cipher.end());
    }
    body = body.replaceAll("[^A-Za-z0-9+/=]", "");
    if (type == null) {
      type = lines.startsWith("ssh-") ? "PUBLIC KEY" : typeOf(Base64.getDecoder().decode(body));
    }
    if (type.contains("PUBLIC") || type.contains("CERTIFICATE")) {
      throw invalid(
          "The private key is a public key. That half goes to Snowflake (ALTER USER ... SET"
              + " RSA_PUBLIC_KEY); give the private half here, usually the .p8 file.");
    }
    if (type.contains("OPENSSH")) {
      throw invalid(
          "The private key is in OpenSSH's own format. Convert a copy with: ssh-keygen -p -m PKCS8 -f FILE");
    }
    return "-----BEGIN " + type + "-----\n" + headers + body + "\n-----END " + type + "-----\n";
  }

  /** Tells the kinds of key apart by their second ASN.1 field. */
  private static String typeOf(byte[] der) {
    ASN1Sequence fields = ASN1Sequence.getInstance(der);
    if (fields.getObjectAt(1) instanceof ASN1Integer) {
      return fields.size() == 2 ? "RSA PUBLIC KEY" : "RSA PRIVATE KEY";
    }
    if (fields.getObjectAt(1) instanceof ASN1BitString) {
      return "PUBLIC KEY";
    }
    return fields.getObjectAt(1) instanceof ASN1Sequence ? "PRIVATE KEY" : "ENCRYPTED PRIVATE KEY";
  }

  private static PrivateKeyInfo decrypt(Object parsed, @Nullable String passphrase) {
    if (parsed instanceof PrivateKeyInfo plain) {
      return plain;
    }
    if (parsed instanceof PEMKeyPair pair) {
      return pair.getPrivateKeyInfo();
    }
    String given = passphrase == null ? "" : passphrase;
    try {
      return decryptWith(parsed, given.toCharArray());
    } catch (InvalidOptionException e) {
      // OpenSSL takes a passphrase as UTF-8; for the older ciphers, Bouncy Castle takes a byte a
      // char.
      return decryptWith(parsed, new String(given.getBytes(UTF_8), ISO_8859_1).toCharArray());
    }
  }

  private static PrivateKeyInfo decryptWith(Object parsed, char[] secret) {
    try {
      if (parsed instanceof PEMEncryptedKeyPair pkcs1) {
        return pkcs1.decryptKeyPair(new BcPEMDecryptorProvider(secret)).getPrivateKeyInfo();
      }
      if (parsed instanceof PKCS8EncryptedPrivateKeyInfo pkcs8) {
        // The JDK cannot read the triple-DES form that Snowflake's own instructions produce.
        return pkcs8.decryptPrivateKeyInfo(
            new JcePKCSPBEInputDecryptorProviderBuilder()
                .setProvider(new BouncyCastleProvider())
                .build(secret));
      }
    } catch (IOException | PKCSException | RuntimeException e) {
      throw InvalidOptions.of(
          "privateKeyPassphrase",
          secret.length == 0
              ? "The private key is encrypted and no passphrase is set. Set the key's passphrase."
              : "The passphrase is wrong for this private key. Set the one it was encrypted with.");
    }
    throw unreadable();
  }

  private static RSAPrivateCrtKey toRsa(PrivateKeyInfo key)
      throws IOException, GeneralSecurityException {
    if (!key.getPrivateKeyAlgorithm().getAlgorithm().equals(PKCSObjectIdentifiers.rsaEncryption)) {
      throw invalid("The private key is not an RSA key." + MAKE_ONE);
    }
    RSAPrivateCrtKey rsa =
        (RSAPrivateCrtKey)
            KeyFactory.getInstance("RSA")
                .generatePrivate(new PKCS8EncodedKeySpec(key.getEncoded()));
    int bits = rsa.getModulus().bitLength();
    if (bits < 2048) {
      throw invalid("The private key has " + bits + " bits and Snowflake needs 2048." + MAKE_ONE);
    }
    return rsa;
  }

  private static InvalidOptionException unreadable() {
    return invalid(
        "The private key is cut short or is no key. Give a whole PKCS#8 or PKCS#1 key." + MAKE_ONE);
  }

  private static InvalidOptionException invalid(String message) {
    return InvalidOptions.of("privateKey", message);
  }
}
