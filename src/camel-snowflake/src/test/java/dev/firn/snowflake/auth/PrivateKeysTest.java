package dev.firn.snowflake.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.snowflake.InvalidOptionException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.openssl.PKCS8Generator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PrivateKeysTest {
  private static final String PASSPHRASE = "hunter2";
  private static final KeyPair PAIR = generate("RSA", 2048);
  private static final PrivateKey KEY = PAIR.getPrivate();

  @TempDir Path dir;

  static Stream<Arguments> forms() throws Exception {
    return Stream.of(
        Arguments.argumentSet("PKCS#8", Pems.pkcs8(KEY)),
        Arguments.argumentSet(
            "PKCS#8 with AES", Pems.pkcs8(KEY, PKCS8Generator.AES_256_CBC, PASSPHRASE)),
        Arguments.argumentSet(
            "PKCS#8 with triple DES", Pems.pkcs8(KEY, PKCS8Generator.DES3_CBC, PASSPHRASE)),
        Arguments.argumentSet(
            "PKCS#8 with PKCS#12 encryption",
            Pems.pkcs8(KEY, PKCS8Generator.PBE_SHA1_3DES, PASSPHRASE)),
        Arguments.argumentSet("PKCS#1", Pems.of(KEY)),
        Arguments.argumentSet("PKCS#1 with AES", Pems.pkcs1(KEY, PASSPHRASE)));
  }

  @ParameterizedTest
  @MethodSource("forms")
  void readsAKeyHoweverItsLinesWereKept(String pem) throws IOException {
    List<String> texts =
        new ArrayList<>(
            List.of(
                pem,
                pem.replace("\n", "\r\n"),
                pem.replace("\n", "\\n"),
                pem.replace("\n", " "),
                "\uFEFF" + pem,
                '"' + pem + '"',
                Pems.of(PAIR.getPublic()) + pem));
    if (!pem.contains("DEK-Info")) {
      String bare = pem.replaceAll("-----.*-----", "");
      texts.addAll(List.of(bare, bare.replace("\n", ""), pem.replace("\n", "")));
      assertReads(
          Files.write(dir.resolve("key.der"), Base64.getMimeDecoder().decode(bare)).toString());
    }
    for (String text : texts) {
      assertReads(text);
      assertReads(Files.writeString(dir.resolve("key.p8"), text).toString());
    }
  }

  @Test
  void takesAPassphraseBeyondAsciiAsOpenSslDoes() throws Exception {
    assertThat(PrivateKeys.read(Pems.pkcs1(KEY, "pä€"), "pä€")).isEqualTo(KEY);
  }

  static Stream<Arguments> mistakes() throws Exception {
    String pem = Pems.pkcs8(KEY);
    String encrypted = Pems.pkcs8(KEY, PKCS8Generator.AES_256_CBC, PASSPHRASE);
    return Stream.of(
        Arguments.of("no passphrase is set", encrypted, null),
        Arguments.of("passphrase is wrong", encrypted, "hunter3"),
        Arguments.of("passphrase is wrong", Pems.pkcs1(KEY, PASSPHRASE), "hunter3"),
        Arguments.of("is a public key", Pems.of(PAIR.getPublic()), null),
        Arguments.of(
            "is a public key",
            Base64.getEncoder().encodeToString(PAIR.getPublic().getEncoded()),
            null),
        Arguments.of("not an RSA key", Pems.pkcs8(generate("EC", 256).getPrivate()), null),
        Arguments.of("1024 bits", Pems.pkcs8(generate("RSA", 1024).getPrivate()), null),
        Arguments.of("ssh-keygen", pem.replace("PRIVATE", "OPENSSH PRIVATE"), null),
        Arguments.of("cut short", pem.substring(0, 900), null),
        Arguments.of("does not exist", pem.lines().toList().get(5), null),
        Arguments.of("keys/absent.p8 does not exist", "keys/absent.p8", null));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("mistakes")
  void namesAMistakeWithoutShowingTheKey(String cause, String key, String passphrase) {
    assertThatThrownBy(() -> PrivateKeys.read(key, passphrase))
        .isInstanceOf(InvalidOptionException.class)
        .hasNoCause()
        .message()
        .contains(cause)
        .doesNotContain("hunter")
        .doesNotContainPattern("[A-Za-z0-9+/]{30}");
  }

  private static void assertReads(String pathOrKey) {
    assertThat(PrivateKeys.read(pathOrKey, PASSPHRASE)).isEqualTo(KEY);
  }

  private static KeyPair generate(String algorithm, int bits) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
      generator.initialize(bits);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
