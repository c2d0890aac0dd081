package dev.firn.source.mysql.connection;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The privileges that Firn's user needs, and the statements that give them. */
public final class MySqlGrants {

  public static final List<String> GLOBAL = List.of("REPLICATION SLAVE", "REPLICATION CLIENT");
  public static final List<String> ON_TABLES = List.of("SELECT", "LOCK TABLES");

  private MySqlGrants() {}

  /**
   * @param database null for all
   */
  public static String grant(List<String> privileges, @Nullable String database, String account) {
    return "GRANT %s ON %s.* TO %s;"
        .formatted(
            String.join(", ", privileges),
            database == null ? "*" : MySqlTableName.quote(database),
            account);
  }

  static String everything(String account) {
    return grant(Stream.concat(ON_TABLES.stream(), GLOBAL.stream()).toList(), null, account);
  }

  /** The session's user, as a GRANT spells it. */
  public static String account(MySqlSession session) {
    String account = session.text("SELECT CURRENT_USER()");
    int at = account.lastIndexOf('@');
    return MySqlTableName.quote(account.substring(0, at))
        + "@"
        + MySqlTableName.quote(account.substring(at + 1));
  }
}
