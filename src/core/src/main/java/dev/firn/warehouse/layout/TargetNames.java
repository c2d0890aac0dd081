package dev.firn.warehouse.layout;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.config.LetterCase;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.TargetMismatchException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the names that settings give to tables and other objects, and fills their placeholders. */
public final class TargetNames {
  private static final Pattern PLACEHOLDER = Pattern.compile("(?i)\\{(source|schema|table)}");

  private TargetNames() {}

  /**
   * Where a source table belongs. The rule's name wins over the template, which supplies the parts
   * that it leaves out.
   */
  public static QualifiedName of(TableId table, TableRule rule, String template, String database) {
    QualifiedName byTemplate =
        QualifiedName.complete(filled(template, table, rule.letterCase()), publicSchema(database));
    return rule.name() == null
        ? byTemplate
        : QualifiedName.complete(filled(rule.name(), table, rule.letterCase()), byTemplate.parts());
  }

  /** Where a live view belongs. The template's schema and table are those of the view's target. */
  public static QualifiedName ofLiveView(QualifiedName target, String source, String template) {
    TableId parts = new TableId(source.toUpperCase(Locale.ROOT), target.schema(), target.name());
    return QualifiedName.complete(filled(template, parts, LetterCase.SOURCE), target.parts());
  }

  /** Reads a name as SQL spells it. One without a schema is in PUBLIC. */
  public static QualifiedName inDatabase(String database, String dotted) {
    return QualifiedName.complete(parts(dotted), publicSchema(database));
  }

  /** The same, taking the parts that it leaves out from another object's name. */
  public static QualifiedName beside(QualifiedName other, String dotted) {
    return QualifiedName.complete(parts(dotted), other.parts());
  }

  /** How Snowflake stores one name that SQL spells so. */
  public static String nameOf(String spelled) {
    return String.join(".", parts(spelled));
  }

  private static List<String> publicSchema(String database) {
    return List.of(database, "PUBLIC");
  }

  private static List<String> parts(String dotted) {
    List<String> parts = Identifiers.resolve(dotted);
    if (parts.isEmpty() || parts.size() > 3) {
      throw new TargetMismatchException(
          dotted
              + " is not a name of the form [DATABASE.][SCHEMA.]NAME. Put a part that has a dot in double quotes.");
    }
    return parts;
  }

  private static List<String> filled(String template, TableId table, LetterCase letterCase) {
    // Split first, so that a dot in the source's name stays part of that name.
    return parts(template).stream().map(part -> fill(part, table, letterCase)).toList();
  }

  private static String fill(String part, TableId table, LetterCase letterCase) {
    Map<String, String> values =
        Map.of("source", table.source(), "schema", table.schema(), "table", table.table());
    String name =
        PLACEHOLDER
            .matcher(part)
            .replaceAll(
                found -> {
                  String value =
                      requireNonNull(values.get(found.group(1).toLowerCase(Locale.ROOT)));
                  return Matcher.quoteReplacement(letterCase.spell(value));
                });
    return ColumnNames.truncated(name, "").equals(name)
        ? name
        : ColumnNames.truncated(
            name, "_" + Digests.hex(name).substring(0, 8).toUpperCase(Locale.ROOT));
  }
}
