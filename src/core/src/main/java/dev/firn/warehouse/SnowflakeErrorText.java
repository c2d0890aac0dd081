package dev.firn.warehouse;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.SnowflakeFault.Kind;
import java.sql.SQLException;

/** Explains a failed call to Snowflake in terms of the settings that can mend it. */
public final class SnowflakeErrorText {
  private SnowflakeErrorText() {}

  public static String of(Throwable failure) {
    return word(failure, SnowflakeFault.classify(failure), "", "");
  }

  /** A login that was not refused has not reached Snowflake, whatever the driver calls it. */
  public static String ofLogin(SQLException failure, SnowflakeAccount account) {
    boolean refused = SnowflakeFault.classify(failure) == Kind.REFUSED;
    Kind kind = refused ? Kind.REFUSED : Kind.OUTAGE;
    return word(failure, kind, " at " + account.url(), " of " + account);
  }

  private static String word(Throwable failure, Kind kind, String where, String who) {
    String said = failure instanceof Error ? failure.toString() : SnowflakeFault.quote(failure);
    // The identity provider's failure, which has its own advice.
    if (failure instanceof SQLException && failure.getCause() instanceof IngestException) {
      return "Firn has no token for Snowflake. " + said + ".";
    }
    return switch (kind) {
      case OUTAGE ->
          "Snowflake cannot be reached%s (%s). Check snowflake.url and the way there, and that it is up."
              .formatted(where, said);
      case REFUSED ->
          "Snowflake refused the login%s (%s). Check snowflake.user, snowflake.role and snowflake.private-key, whose public key must be that user's RSA_PUBLIC_KEY, or else snowflake.token or snowflake.oauth-*. `firn doctor` says more."
              .formatted(who, said);
      case OTHER ->
          failure instanceof SQLException
              ? "Snowflake refused a statement (%s). Check that snowflake.role may use snowflake.warehouse, and may create schemas in snowflake.database or owns Firn's."
                  .formatted(said)
              : said + ".";
    };
  }
}
