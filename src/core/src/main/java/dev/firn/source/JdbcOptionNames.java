package dev.firn.source;

import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Finds a JDBC driver's option by the name that another client has for it. The drivers ignore a
 * name that they do not know, and with it the protection that the user asked for.
 */
public final class JdbcOptionNames {

  private final Map<String, String> byPlainName = new HashMap<>();

  /**
   * @param known the driver's own names
   * @param aliases other words, each with the name that it stands for. One that differs only in
   *     case or separators need not be listed
   */
  public JdbcOptionNames(Collection<String> known, Map<String, String> aliases) {
    aliases.forEach((alias, name) -> byPlainName.put(plain(alias), name));
    known.forEach(name -> byPlainName.put(plain(name), name));
  }

  public Optional<String> find(String written) {
    return Optional.ofNullable(byPlainName.get(plain(written)));
  }

  /** Whether they differ at most in case and separators, as sslMode and ssl_mode do. */
  public static boolean areAlike(String one, String other) {
    return plain(one).equals(plain(other));
  }

  /** Names it in a message. A name on its own may be the rest of a password with an & in it. */
  public static String mention(String name, String value) {
    return value.isEmpty() ? "a parameter without a value" : "the parameter " + name;
  }

  private static String plain(String name) {
    return name.replaceAll("[-_. ]", "").toLowerCase(Locale.ROOT);
  }
}
