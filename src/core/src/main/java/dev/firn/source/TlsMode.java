package dev.firn.source;

import dev.firn.config.HttpSettings;
import dev.firn.config.SourceSettings;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far a connection to a source is protected, from the weakest to the strongest. */
public enum TlsMode {
  DISABLE("disable", "disabled", "false", "off", "no", "0"),
  /** TLS only if the server insists. */
  ALLOW("allow"),
  /** TLS if the server has it. */
  PREFER("prefer", "preferred"),
  /** TLS, with any certificate. */
  REQUIRE("require", "required", "no-verify", "skip-verify", "trust", "accept-invalid-certs"),
  /** The certificate is from a trusted authority. */
  VERIFY_CA("verify-ca"),
  /** It is also for the host in the URL. A bare "yes" means this, as it does to pgjdbc and Go. */
  VERIFY_FULL("verify-full", "verify-identity", "strict", "true", "on", "yes", "1");

  @SuppressWarnings("ImmutableEnumChecker")
  private final List<String> spellings;

  TlsMode(String... spellings) {
    this.spellings = List.of(spellings);
  }

  /** Reads the words of any engine's clients, in any case and with any separator. */
  public static Optional<TlsMode> parse(String written) {
    for (TlsMode mode : values()) {
      if (mode.spellings.stream().anyMatch(word -> JdbcOptionNames.areAlike(word, written))) {
        return Optional.of(mode);
      }
    }
    return Optional.empty();
  }

  /** For a URL that does not say. Only on loopback can nobody get in between. */
  public static TlsMode defaultFor(String host) {
    return HttpSettings.isLoopback(host) ? PREFER : VERIFY_FULL;
  }

  /** This mode, or more for a token, since that is sent as it is. */
  public TlsMode forLoginOf(SourceSettings source) {
    if (!source.login().isRdsIam()) {
      return this;
    }
    if (this == DISABLE) {
      throw SourceException.refused(
          "source.%s.url turns TLS off, but source.%<s.login = rds-iam needs it. Turn it on."
              .formatted(source.name()));
    }
    return atLeast(REQUIRE);
  }

  /** This mode, or the other if there is one and it is stronger. */
  public TlsMode atLeast(@Nullable TlsMode other) {
    return other != null && other.compareTo(this) > 0 ? other : this;
  }

  public boolean verifies() {
    return compareTo(VERIFY_CA) >= 0;
  }
}
