package dev.firn.topic;

import java.sql.SQLException;

/** Snowflake cannot be reached or refuses the login, which holds for every topic alike. */
final class OutageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  OutageException(SQLException cause) {
    super(cause.getMessage(), cause);
  }
}
