package dev.firn.snowflake.auth;

import dev.firn.snowflake.InvalidOptions;
import dev.firn.snowflake.SnowflakeConfiguration;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a user proves who it is. Each login takes the secret as it is then, so that it can rotate.
 */
public interface Credential {
  /**
   * A bearer token.
   *
   * @param seconds its life; zero where its issuer did not say
   */
  record Token(String text, long seconds) {
    /** Whether it can go into a header. The JDK would quote one that cannot. */
    public static boolean isWellFormed(String text) {
      return text.matches("\\p{Graph}+");
    }

    @Override
    public String toString() {
      return "a token";
    }
  }

  /** The one that the options give. */
  static Credential of(Supplier<SnowflakeConfiguration> options) {
    SnowflakeConfiguration given = options.get();
    boolean key = anyIsSet(given.getPrivateKey());
    boolean token = anyIsSet(given.getToken());
    boolean oauth =
        anyIsSet(
            given.getOauthTokenUrl(),
            given.getOauthClientId(),
            given.getOauthClientSecret(),
            given.getOauthScope());
    if (key ? token || oauth : token && oauth) {
      throw InvalidOptions.of(
          token ? "token" : "oauthClientId",
          "There is more than one way to log in. Keep the private key, the token or the OAuth client, and remove the others.");
    }
    if (oauth) {
      return new OAuthClient(given, () -> options.get().getOauthClientSecret());
    }
    return token
        ? new ProgrammaticAccessToken(() -> options.get().getToken())
        : new KeyPairCredential(options);
  }

  private static boolean anyIsSet(@Nullable String... options) {
    return Stream.of(options).anyMatch(text -> text != null && !text.isBlank());
  }

  /** As the header {@code X-Snowflake-Authorization-Token-Type} names it. */
  String tokenType();

  Token token(AccountLogin login);

  /**
   * The form that trades the token for one of the ingest host's; empty if that takes it as it is.
   */
  Optional<String> exchangeForm(Token token);

  /** Whether Snowflake takes it on Snowpipe's REST API. */
  default boolean servesSnowpipe() {
    return false;
  }

  default void addTo(Properties jdbc, AccountLogin login) {
    jdbc.put("authenticator", tokenType());
    jdbc.put("token", token(login).text());
  }

  /** What to check after a refusal. */
  String advice();
}
