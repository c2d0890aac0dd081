package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.commons.codec.digest.DigestUtils;

/** A user's public keys and the addresses from which it may come. */
public final class UserProperties {
  public static final List<String> KEYS = List.of("RSA_PUBLIC_KEY", "RSA_PUBLIC_KEY_2");
  public static final List<String> ADDRESS_LISTS = List.of("ALLOWED_IP_LIST", "BLOCKED_IP_LIST");
  private static final int LEAST_BITS = 2048;
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
  private static final Pattern RANGE =
      Pattern.compile(String.join("\\.", OCTET, OCTET, OCTET, OCTET) + "(?:/(3[0-2]|[12]?\\d))?");

  private UserProperties() {}

  public static Optional<PublicKey> key(CatalogObject user, String option) {
    if (user.property(option).isEmpty()) {
      return Optional.empty();
    }
    try {
      byte[] encoded = Base64.getDecoder().decode(user.property(option).replaceAll("\\s", ""));
      PublicKey key = KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(encoded));
      if (((RSAPublicKey) key).getModulus().bitLength() < LEAST_BITS) {
        throw rejected("Key length is smaller than minimal requirement of 2048.");
      }
      return Optional.of(key);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw rejected("Invalid Public key");
    }
  }

  /** Snowflake compares it in upper case. */
  public static String loginName(CatalogObject user) {
    return user.property("LOGIN_NAME", user.name().last()).toUpperCase(Locale.ROOT);
  }

  public static String fingerprint(PublicKey key) {
    return "SHA256:" + Base64.getEncoder().encodeToString(DigestUtils.sha256(key.getEncoded()));
  }

  public static Optional<CatalogObject> policy(Catalog catalog, CatalogObject user) {
    return catalog.find(
        ObjectKind.NETWORK_POLICY,
        ObjectName.of(ObjectName.resolve(user.property("NETWORK_POLICY"))));
  }

  public static boolean allows(CatalogObject policy, String address) {
    return !lists(policy, "BLOCKED_IP_LIST", address)
        && (policy.property("ALLOWED_IP_LIST").isEmpty()
            || lists(policy, "ALLOWED_IP_LIST", address));
  }

  /** Fails if any item is no IPv4 address or range. */
  public static boolean lists(CatalogObject policy, String option, String address) {
    boolean found = false;
    for (String item : policy.property(option).lines().toList()) {
      Matcher range = range(item);
      int free = range.group(5) == null ? 0 : 32 - Integer.parseInt(range.group(5));
      found |= number(range) >> free == number(range(address)) >> free;
    }
    return found;
  }

  private static Matcher range(String text) {
    Matcher range = RANGE.matcher(text);
    if (!range.matches()) {
      throw SqlError.compilation(
          1008, "22023", "invalid value [" + text + "] for an IP address or range");
    }
    return range;
  }

  private static long number(Matcher range) {
    return LongStream.rangeClosed(1, 4)
        .reduce(0, (sum, octet) -> (sum << 8) + Long.parseLong(range.group((int) octet)));
  }

  private static SqlError rejected(String reason) {
    return new SqlError(
        3065,
        "42601",
        "SQL execution error:\nNew public key rejected by current policy. Reason: '"
            + reason
            + "'");
  }
}
