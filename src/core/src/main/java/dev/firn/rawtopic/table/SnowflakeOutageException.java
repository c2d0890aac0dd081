package dev.firn.rawtopic.table;

import java.sql.SQLException;

/** Snowflake cannot be reached or refuses the login, which holds for every topic alike. */
public final class SnowflakeOutageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  SnowflakeOutageException(SQLException cause) {
    super(cause.getMessage(), cause);
  }
}
