package dev.firn.sandbox.sql;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place on a stage, as in {@code @db.schema.stage/folder/}.
 *
 * @param holder STAGE, or TABLE or USER for the stage that each of them has
 * @param prefix what the paths of its files start with
 */
public record StagePath(ObjectKind holder, Name name, String prefix) {
  private static final Pattern FORM =
      Pattern.compile("@(?<name>(?:\"[^\"]*+\"|[^/\"])++)(?:/(?<prefix>.*))?", Pattern.DOTALL);
  private static final Pattern OF_TABLE =
      Pattern.compile("((?:(?:\"[^\"]*+\"|[^.\"%])++\\.)*+)%(.+)");

  static StagePath read(Tokens tokens) {
    Matcher parts = FORM.matcher(tokens.peek().value());
    if (!(tokens.at(Token.Kind.STAGE) || tokens.at(Token.Kind.STRING)) || !parts.matches()) {
      throw tokens.at(Token.Kind.STRING)
          ? SqlError.unsupported("an external location")
          : tokens.unexpected();
    }
    tokens.next();
    String prefix = requireNonNullElse(parts.group("prefix"), "");
    Matcher table = OF_TABLE.matcher(parts.group("name"));
    if (parts.group("name").equals("~")) {
      return new StagePath(ObjectKind.USER, Name.of(), prefix);
    }
    return table.matches()
        ? new StagePath(ObjectKind.TABLE, Name.parse(table.group(1) + table.group(2)), prefix)
        : new StagePath(ObjectKind.STAGE, Name.parse(parts.group("name")), prefix);
  }

  /** The path of a file that is named relative to this place. Snowflake adds no slash. */
  public String resolve(String file) {
    return prefix + file;
  }
}
