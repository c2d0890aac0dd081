package dev.firn.verify;

import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.verify.ComparedTable.ComparedColumn;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tables and rows for the tests of a comparison. */
final class ComparisonFixtures {
  static final TableId TABLE = new TableId("shop", "public", "people");

  private ComparisonFixtures() {}

  /** With the columns id and name, whose key is id if it has one. */
  static ComparedTable people(boolean keyed) {
    return table(
        keyed ? List.of(0) : List.of(),
        column("id", ValueType.of(Kind.INTEGER)),
        column("name", ValueType.of(Kind.TEXT)));
  }

  static ComparedColumn column(String name, ValueType type) {
    return new ComparedColumn(name, name.toUpperCase(Locale.ROOT), type);
  }

  static ComparedTable table(List<Integer> key, ComparedColumn... columns) {
    List<SourceColumn> atSource =
        Stream.of(columns)
            .map(each -> new SourceColumn(each.name(), each.type(), "", true))
            .toList();
    SourceTable source =
        new SourceTable(
            TABLE, atSource, List.of(), List.of(), SourceTable.RowImage.WHOLE_ROWS, null);
    return new ComparedTable(
        source, QualifiedName.of(List.of("DB", "PUBLIC", "PEOPLE")), "TRUE", List.of(columns), key);
  }

  static List<@Nullable Object> row(@Nullable Object... values) {
    return Arrays.asList(values);
  }
}
