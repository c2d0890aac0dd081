package dev.firn.standin.sql;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place on a stage, as in {@code @db.schema.stage/folder/}.
 *
 * @param holder STAGE, or TABLE or USER for the stage that each of them has
 * @param prefix what the paths of its files start with
 */
public record StagePath(ObjectKind holder, ObjectName name, String prefix) {
  private static final Pattern FORM =
      Pattern.compile("@(?<name>(?:\"[^\"]*+\"|[^/\"])++)(?:/(?<prefix>.*))?", Pattern.DOTALL);
  private static final Pattern OF_TABLE =
      Pattern.compile("((?:(?:\"[^\"]*+\"|[^.\"%])++\\.)*+)%(.+)");

  static StagePath read(TokenCursor tokens) {
    Matcher parts = FORM.matcher(tokens.peek().value());
    if (!(tokens.at(SqlToken.Kind.STAGE) || tokens.at(SqlToken.Kind.STRING)) || !parts.matches()) {
      throw tokens.at(SqlToken.Kind.STRING)
          ? SqlError.unsupported("an external location")
          : tokens.unexpected();
    }
    tokens.next();
    String prefix = requireNonNullElse(parts.group("prefix"), "");
    Matcher table = OF_TABLE.matcher(parts.group("name"));
    if (parts.group("name").equals("~")) {
      return new StagePath(ObjectKind.USER, ObjectName.of(), prefix);
    }
    return table.matches()
        ? new StagePath(ObjectKind.TABLE, ObjectName.parse(table.group(1) + table.group(2)), prefix)
        : new StagePath(ObjectKind.STAGE, ObjectName.parse(parts.group("name")), prefix);
  }

  /** The path of a file that is named relative to this place. Snowflake adds no slash. */
  public String resolve(String file) {
    return prefix + file;
  }
}
