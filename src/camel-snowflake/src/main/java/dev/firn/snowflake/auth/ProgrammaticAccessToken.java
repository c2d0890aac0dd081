package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.InvalidOptions;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A token that Snowflake has made for the user, and that lasts for days. */
final class ProgrammaticAccessToken implements Credential {
  private final Supplier<String> tokens;

  ProgrammaticAccessToken(Supplier<@Nullable String> option) {
    this.tokens = new LastGood<>(() -> checked(LastGood.textOf("token", option.get())));
  }

  private static String checked(String text) {
    if (!Token.isWellFormed(text)) {
      throw InvalidOptions.of(
          "token",
          "The token has a space, a line break or a letter that no token has. Give its token_secret alone.");
    }
    return text;
  }

  @Override
  public String tokenType() {
    return "PROGRAMMATIC_ACCESS_TOKEN";
  }

  @Override
  public Token token(AccountLogin login) {
    return new Token(tokens.get(), 0);
  }

  @Override
  public Optional<String> exchangeForm(Token token) {
    return Optional.of(
        "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Atoken-exchange&subject_token_type=programmatic_access_token&subject_token="
            + URLEncoder.encode(token.text(), UTF_8));
  }

  @Override
  public String advice() {
    return "that the token is that user's and has not expired, that its ROLE_RESTRICTION is that role, and that the user has a network policy";
  }
}
