package dev.firn.standin.sql;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A failure with Snowflake's error code and SQL state. Like Snowflake's, it may quote a value. */
public final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int INTERNAL = 603;
  private static final int INVALID = 1003;
  private static final String COMPILATION = "SQL compilation error:\n";
  private static final Pattern PACKED =
      Pattern.compile("<snowflake (\\d+) (\\w{5})>(.*?)</snowflake>", Pattern.DOTALL);

  private final int code;
  private final String sqlState;
  private final String text;

  public SqlError(int code, String sqlState, String text) {
    super(text, null, false, false);
    this.code = code;
    this.sqlState = sqlState;
    this.text = text;
  }

  public static SqlError compilation(int code, String sqlState, String text) {
    return new SqlError(code, sqlState, COMPILATION + text);
  }

  public static SqlError invalid(String text) {
    return compilation(INVALID, "42000", text);
  }

  public static SqlError denied(int code, String text) {
    return new SqlError(code, "42501", "SQL access control error:\n" + text);
  }

  public static SqlError invalidValue(String value, String parameter) {
    return compilation(
        1008, "22023", "invalid value [" + value + "] for parameter '" + parameter + "'");
  }

  public static SqlError missingScope() {
    return compilation(2043, "02000", "Object does not exist, or operation cannot be performed.");
  }

  /** For what Snowflake may well take, but the stand-in cannot vouch for. */
  public static SqlError unsupported(String feature) {
    return new SqlError(
        2, "0A000", "Unsupported feature '" + feature + "': the stand-in does not know it.");
  }

  public static SqlError missing(String kind, ObjectName name) {
    return compilation(
        2003,
        name.parts().size() == 3 ? "42S02" : "02000",
        kind + " '" + name + "' does not exist or not authorized.");
  }

  public static SqlError exists(ObjectName name) {
    return compilation(2002, "42710", "Object '" + name + "' already exists.");
  }

  public static SqlError invalidIdentifier(ObjectName name) {
    return compilation(904, "42000", "invalid identifier '" + name + "'");
  }

  public static SqlError unrecognized(int code, String what, String value) {
    return new SqlError(code, "22018", what + " '" + excerpt(value) + "' is not recognized");
  }

  public static SqlError outOfRange(SqlType type) {
    return new SqlError(100046, "22003", "Number out of representable range: type " + type);
  }

  public static SqlError tooLong(SqlType type) {
    return new SqlError(
        100078, "22000", "Value is too long for " + type + " and would be truncated");
  }

  public static SqlError nullIn(String column) {
    return new SqlError(100072, "22000", "NULL result in a non-nullable column " + column);
  }

  public static SqlError divisionByZero() {
    return new SqlError(100051, "22012", "Division by zero");
  }

  public static SqlError internal(String text) {
    return new SqlError(INTERNAL, "XX000", "The stand-in failed: " + text);
  }

  /** Whether DuckDB could have failed so because a table or column has just been dropped. */
  public boolean mayComeFromStaleCatalog() {
    return code == INTERNAL || code == INVALID;
  }

  public static SqlError unbound(int position) {
    return compilation(2049, "42601", "Bind variable :" + position + " not set.");
  }

  public static SqlError canceled() {
    return new SqlError(604, "57014", "SQL execution canceled");
  }

  public static SqlError timedOut(Duration timeout) {
    return new SqlError(
        630,
        "57014",
        "Statement reached its statement or warehouse timeout of "
            + timeout.toSeconds()
            + " second(s) and was canceled.");
  }

  /** Whether it ends a whole request, so that no handler of a block catches it. */
  public boolean stopsRequest() {
    return code == 604 || code == 630;
  }

  /** Finds the error that {@link #packed} put into a message of DuckDB's. */
  public static Optional<SqlError> unpack(String message) {
    Matcher found = PACKED.matcher(message);
    return found.find()
        ? Optional.of(
            new SqlError(Integer.parseInt(found.group(1)), found.group(2), found.group(3)))
        : Optional.empty();
  }

  /** This error as text that survives a trip through DuckDB. */
  public String packed() {
    return "<snowflake " + code + " " + sqlState + ">" + text.replace('\0', ' ') + "</snowflake>";
  }

  public int code() {
    return code;
  }

  /** The code as Snowflake prints it. */
  public String paddedCode() {
    return String.format(Locale.ROOT, "%06d", code);
  }

  public String sqlState() {
    return sqlState;
  }

  public String text() {
    return text;
  }

  static String excerpt(String value) {
    return value.length() <= 100
        ? value
        : value.substring(0, value.offsetByCodePoints(0, 50)) + "...";
  }
}
