package dev.firn.snowflake;

import dev.firn.snowflake.sql.SnowflakeSession;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.sql.SQLException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;

/**
 * Tells what a failed call to Snowflake means, over JDBC or REST, by its codes and never its text.
 */
public final class SnowflakeFault {
  /** What the caller should do. */
  public enum Kind {
    /** Unreachable, failing, throttling, or the session is gone: connect again, for ever. */
    OUTAGE,
    /** The key, user or role was refused: a person must act. */
    REFUSED,
    /** Anything else, such as a statement that failed. */
    OTHER
  }

  private static final Set<Integer> OUTAGE_CODES =
      Set.of(
          200015, // the driver's network error, which includes HTTP 5xx and 429
          390111, // the session no longer exists
          390112, // the session has expired
          390113, // the master token is not known
          390114, // the master token has expired
          390115, // the master token is invalid
          390104, // the session token is invalid
          390701); // the service is overloaded

  private static final Set<Integer> REFUSED_CODES =
      Set.of(
          390100, // no such user
          390101, // the user is disabled
          390102, // the user is locked
          390144, // the JWT is invalid
          390186, // the role is not granted
          390189, // no such role
          390201, // the database or warehouse asked for at login is missing or not granted
          390202, // an authentication policy forbids this way of logging in
          390303, // the OAuth token is invalid
          390309, // it is another user's
          390317, // its scope lacks the role
          390318, // it has expired
          390422, // a network policy blocks this address
          390432, // a programmatic access token needs a network policy
          394400, // that token is invalid
          394401); // it has expired

  private static final int FIRST_JWT_CODE = 394300;
  private static final int LAST_JWT_CODE = 394307;

  private SnowflakeFault() {}

  /**
   * A failure's own words on one line, but not those about data, in which Snowflake quotes values.
   */
  public static String quote(Throwable failure) {
    if (failure instanceof SQLException sql && SnowflakeSession.isDataError(sql)) {
      return "a row was refused with error %s (%s), as when a column is too short or NOT NULL; Snowflake's query history has the details"
          .formatted(sql.getErrorCode(), sql.getSQLState());
    }
    String said = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    return said.strip().replaceAll("\\s+", " ").replaceFirst("\\.$", "");
  }

  /** The kind of the outermost exception in the cause chain that tells one. */
  public static Kind classify(Throwable failure) {
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable cause = failure; cause != null && seen.add(cause); cause = cause.getCause()) {
      Kind kind = kindOf(cause);
      if (kind != Kind.OTHER) {
        return kind;
      }
    }
    return Kind.OTHER;
  }

  private static Kind kindOf(Throwable cause) {
    if (cause instanceof IngestException rest) {
      return switch (rest.reason()) {
        case THROTTLED, UNAVAILABLE, CHANNEL_LOST -> Kind.OUTAGE;
        case REFUSED -> Kind.REFUSED;
        case PIPE_NOT_FOUND, PERMANENT -> Kind.OTHER;
      };
    }
    if (cause instanceof SQLException sql) {
      return kindOf(sql.getErrorCode(), String.valueOf(sql.getSQLState()));
    }
    boolean network =
        cause instanceof SocketException
            || cause instanceof SocketTimeoutException
            || cause instanceof UnknownHostException
            || cause instanceof HttpTimeoutException;
    return network ? Kind.OUTAGE : Kind.OTHER;
  }

  private static Kind kindOf(int code, String state) {
    if (OUTAGE_CODES.contains(code)) {
      return Kind.OUTAGE;
    }
    // The code decides first, because a refused login has the SQLSTATE of a failed connection.
    if (REFUSED_CODES.contains(code)
        || (code >= FIRST_JWT_CODE && code <= LAST_JWT_CODE)
        || state.startsWith("28")) {
      return Kind.REFUSED;
    }
    return state.startsWith("08") || state.equals("58030") ? Kind.OUTAGE : Kind.OTHER;
  }
}
