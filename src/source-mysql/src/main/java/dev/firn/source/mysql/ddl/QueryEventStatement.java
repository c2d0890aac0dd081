package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.value.BinlogBytes;
import dev.firn.source.mysql.value.CharsetDecoders;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The statement of a QUERY event, without comments and as it reads in the default {@code sql_mode}.
 *
 * @param database its session's default, or empty
 * @param accessedDatabases those of all the tables that it used, also through triggers, views and
 *     functions; null if the event does not list them
 */
public record QueryEventStatement(
    String database,
    String sql,
    @Nullable List<String> accessedDatabases,
    StatementSettings settings) {

  private static final int FLAGS = 0;
  private static final int SQL_MODE = 1;
  private static final int AUTO_INCREMENT = 3;
  private static final int CHARSETS = 4;
  private static final int TIME_ZONE = 5;
  private static final int CATALOG = 6;
  private static final int TIME_NAMES = 7;
  private static final int DATABASE_COLLATION = 8;
  private static final int UPDATED_TABLES = 9;
  private static final int INVOKER = 11;
  private static final int ACCESSED_DATABASES = 12;
  private static final int MICROSECONDS = 13;
  private static final int EXPLICIT_DEFAULTS_FOR_TIMESTAMP = 16;
  private static final int MARIADB_MICROSECONDS = 128;
  private static final int MARIADB_COLLATIONS = 131;
  private static final int TOO_MANY_DATABASES = 254;
  private static final int UTF8MB4 = 45;
  private static final int LOAD_HEADER_BYTES = 13;

  private static final long MARIADB_EXPLICIT_TIMESTAMPS = 1 << 24;
  private static final long REAL_AS_FLOAT = 1;
  private static final long NO_BACKSLASH_ESCAPES = 1 << 20;

  /** Of statements that only mark out transactions, which are most of them and have no comments. */
  private static final Pattern PLAIN = Pattern.compile("BEGIN|COMMIT|ROLLBACK|SAVEPOINT|XA ");

  private static final Pattern TABLE_DDL =
      Pattern.compile(
          "(?i)TRUNCATE\\b|(CREATE|ALTER|DROP|RENAME)\\s+(TABLES?|DATABASE|SCHEMA|(UNIQUE\\s+)?INDEX)\\b");

  private static final Pattern DROP_PROGRAM = Pattern.compile("(?i)DROP\\s+(TRIGGER|FUNCTION)\\b");

  static QueryEventStatement of(String database, String text, DdlDialect dialect) {
    return new QueryEventStatement(
        database, inDefaultMode(text, 0, dialect), null, StatementSettings.UNKNOWN);
  }

  public static QueryEventStatement read(
      BinlogBytes in, CharsetDecoders charsets, DdlDialect dialect) {
    return read(in, 0, charsets, dialect);
  }

  /** Of an EXECUTE_LOAD_QUERY event, whose header also says where the file is. */
  public static QueryEventStatement readLoad(
      BinlogBytes in, CharsetDecoders charsets, DdlDialect dialect) {
    return read(in, LOAD_HEADER_BYTES, charsets, dialect);
  }

  private static QueryEventStatement read(
      BinlogBytes in, int furtherHeaderBytes, CharsetDecoders charsets, DdlDialect dialect) {
    in.skip(8);
    int databaseLength = in.readByte();
    in.skip(2);
    int variablesLength = (int) in.readLittleEndian(2);
    in.skip(furtherHeaderBytes);
    BinlogBytes variables = new BinlogBytes(in.readBytes(variablesLength));
    long mode = 0;
    int collation = UTF8MB4;
    int connection = UTF8MB4;
    String zone = null;
    long micros = 0;
    boolean explicitTimestamps = false;
    List<String> accessed = null;
    while (variables.remaining() > 0) {
      int code = variables.readByte();
      switch (code) {
        case FLAGS ->
            explicitTimestamps = (variables.readLittleEndian(4) & MARIADB_EXPLICIT_TIMESTAMPS) != 0;
        case AUTO_INCREMENT -> variables.skip(4);
        case TIME_NAMES, DATABASE_COLLATION -> variables.skip(2);
        case UPDATED_TABLES -> variables.skip(8);
        case CATALOG -> variables.skip(variables.readByte());
        case TIME_ZONE -> zone = variables.text(variables.readByte(), StandardCharsets.US_ASCII);
        case MICROSECONDS, MARIADB_MICROSECONDS -> micros = variables.readLittleEndian(3);
        case EXPLICIT_DEFAULTS_FOR_TIMESTAMP -> explicitTimestamps = variables.readByte() != 0;
        case INVOKER -> {
          variables.skip(variables.readByte());
          variables.skip(variables.readByte());
        }
        case SQL_MODE -> mode = variables.readLittleEndian(8);
        case CHARSETS -> {
          collation = (int) variables.readLittleEndian(2);
          connection = (int) variables.readLittleEndian(2);
          variables.skip(2);
        }
        case MARIADB_COLLATIONS -> variables.skip(4 * variables.readByte());
        case ACCESSED_DATABASES -> accessed = databases(variables);
        default -> {
          // Those that are known to be left follow all that matter. A newer one may not.
          micros = code > MARIADB_COLLATIONS ? -1 : micros;
          variables.skip(variables.remaining());
        }
      }
    }
    String database = in.text(databaseLength, StandardCharsets.UTF_8);
    in.skip(1);
    String text = charsets.of(charsets.collation(collation).charset()).read(in, in.remaining());
    boolean unicode =
        charsets.collation(collation).charset().startsWith("utf8")
            && charsets.collation(connection).charset().startsWith("utf8");
    return new QueryEventStatement(
        database,
        inDefaultMode(text, mode, dialect),
        accessed,
        new StatementSettings(mode, zone, unicode, explicitTimestamps, null, micros));
  }

  /** Takes the time in its event's header. */
  public QueryEventStatement begunIn(long epochMillis) {
    return new QueryEventStatement(
        database, sql, accessedDatabases, settings.begunIn(Instant.ofEpochMilli(epochMillis)));
  }

  private static @Nullable List<String> databases(BinlogBytes variables) {
    int count = variables.readByte();
    if (count == TOO_MANY_DATABASES) {
      return null;
    }
    List<String> names = new ArrayList<>();
    while (names.size() < count) {
      names.add(variables.readZeroTerminatedText());
    }
    return names;
  }

  private static String inDefaultMode(String text, long mode, DdlDialect dialect) {
    if (PLAIN.matcher(text).lookingAt()) {
      return text;
    }
    String sql =
        dialect.plain((mode & NO_BACKSLASH_ESCAPES) == 0 ? text : text.replace("\\", "\\\\"));
    return (mode & REAL_AS_FLOAT) == 0
        ? sql
        : MySqlSqlText.editOutsideQuotes(
            sql, masked -> masked.replaceAll("(?i)(?<![\\w$.])REAL(?![\\w$])", "FLOAT"));
  }

  boolean dropsProgram() {
    return DROP_PROGRAM.matcher(sql).lookingAt();
  }

  public boolean isTableDdl() {
    return TABLE_DDL.matcher(sql).lookingAt();
  }

  @Override
  public String toString() {
    return "a statement";
  }
}
