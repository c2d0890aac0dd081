package dev.firn.source.mysql;

import io.debezium.ddl.parser.mysql.generated.MySqlParser.AutoIncrementColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CollateColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CollectionOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DecimalLiteralContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DefaultColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.GeneratedColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.NullColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.PrimaryKeyColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.SerialDefaultColumnConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.UniqueKeyColumnConstraintContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.TerminalNode;

/** A column's definition in a CREATE or ALTER statement. */
final class ColumnClause {

  private static final Map<String, String> SYNONYMS =
      Map.ofEntries(
          Map.entry("BOOL", "TINYINT"),
          Map.entry("BOOLEAN", "TINYINT"),
          Map.entry("INT1", "TINYINT"),
          Map.entry("INT2", "SMALLINT"),
          Map.entry("INT3", "MEDIUMINT"),
          Map.entry("MIDDLEINT", "MEDIUMINT"),
          Map.entry("INT4", "INT"),
          Map.entry("INTEGER", "INT"),
          Map.entry("INT8", "BIGINT"),
          Map.entry("SERIAL", "BIGINT"),
          Map.entry("DEC", "DECIMAL"),
          Map.entry("FIXED", "DECIMAL"),
          Map.entry("NUMERIC", "DECIMAL"),
          Map.entry("FLOAT4", "FLOAT"),
          Map.entry("FLOAT8", "DOUBLE"),
          Map.entry("REAL", "DOUBLE"),
          Map.entry("GEOMETRYCOLLECTION", "GEOMCOLLECTION"));
  private static final Set<String> NATIONAL = Set.of("NATIONAL", "NCHAR", "NVARCHAR");
  private static final int FLOAT_BITS = 24;

  private final ColumnDefinitionContext clause;
  private final List<String> words;
  private final List<Integer> sizes;

  ColumnClause(ColumnDefinitionContext clause) {
    this.clause = clause;
    this.words =
        clause.dataType().children.stream()
            .filter(TerminalNode.class::isInstance)
            .map(word -> word.getText().toUpperCase(Locale.ROOT))
            .toList();
    this.sizes =
        SqlText.all(clause.dataType(), DecimalLiteralContext.class).stream()
            .map(size -> (int) Math.min(Integer.MAX_VALUE, Long.parseLong(size.getText())))
            .toList();
  }

  ColumnDefinition define(String name, String tableCharset) {
    DataType type = type();
    int length = 0;
    int scale = 0;
    if (type.hasLength()) {
      length = size(0, 1);
    } else if (type == DataType.DECIMAL || sizes.size() == 2) {
      length = size(0, 10);
      scale = size(1, 0);
    } else if (type == DataType.TIME || type == DataType.DATETIME || type == DataType.TIMESTAMP) {
      scale = size(0, 0);
    }
    String charset = type.family.hasCharset() ? charset(tableCharset) : "";
    return new ColumnDefinition(
            name,
            type,
            length,
            scale,
            words.contains("UNSIGNED") || words.contains("ZEROFILL") || words.contains("SERIAL"),
            charset,
            SqlText.all(clause.dataType(), CollectionOptionContext.class).stream()
                .map(label -> SqlText.string(label.getText()).replaceFirst(" +\\z", ""))
                .toList(),
            false,
            isNullable(),
            has(GeneratedColumnConstraintContext.class),
            isAutoIncrement())
        .convertedTo(charset);
  }

  boolean isPrimaryKey() {
    return has(PrimaryKeyColumnConstraintContext.class);
  }

  boolean isUnique() {
    return isSerial() || has(UniqueKeyColumnConstraintContext.class);
  }

  /** Whether the rows that are there get anything but NULL when this column is added. */
  boolean fillsRows() {
    return !isNullable()
        || isPrimaryKey()
        || has(GeneratedColumnConstraintContext.class)
        // With explicit_defaults_for_timestamp = OFF, it is NOT NULL unless it says otherwise.
        || (type() == DataType.TIMESTAMP && !has(NullColumnConstraintContext.class))
        || constraints(DefaultColumnConstraintContext.class)
            .anyMatch(given -> !given.defaultValue().getText().equalsIgnoreCase("NULL"));
  }

  private DataType type() {
    String first = words.get(0);
    if (first.equals("LONG")) {
      return words.contains("VARBINARY") ? DataType.MEDIUMBLOB : DataType.MEDIUMTEXT;
    }
    if (NATIONAL.contains(first) || first.startsWith("CHAR")) {
      return words.stream().anyMatch(word -> word.contains("VAR"))
          ? DataType.VARCHAR
          : DataType.CHAR;
    }
    DataType type = DataType.named(SYNONYMS.getOrDefault(first, first));
    return type == DataType.FLOAT && sizes.size() == 1 && sizes.get(0) > FLOAT_BITS
        ? DataType.DOUBLE
        : type;
  }

  private String charset(String tableCharset) {
    List<ParseTree> places = new ArrayList<>(List.of(clause.dataType()));
    constraints(CollateColumnConstraintContext.class).forEach(places::add);
    // The grammar takes a COLLATE that follows a plain default for a part of that.
    constraints(DefaultColumnConstraintContext.class)
        .filter(given -> !given.defaultValue().getText().startsWith("("))
        .forEach(places::add);
    return SqlText.charset(places)
        .orElse(NATIONAL.contains(words.get(0)) ? "utf8mb3" : tableCharset);
  }

  private boolean isNullable() {
    return !isAutoIncrement()
        && constraints(NullColumnConstraintContext.class)
            .noneMatch(said -> said.nullNotnull().NOT() != null);
  }

  private boolean isSerial() {
    return words.contains("SERIAL") || has(SerialDefaultColumnConstraintContext.class);
  }

  private boolean isAutoIncrement() {
    return isSerial()
        || constraints(AutoIncrementColumnConstraintContext.class)
            .anyMatch(said -> said.AUTO_INCREMENT() != null);
  }

  private int size(int index, int otherwise) {
    return index < sizes.size() ? sizes.get(index) : otherwise;
  }

  private boolean has(Class<?> kind) {
    return constraints(kind).findAny().isPresent();
  }

  private <T> Stream<T> constraints(Class<T> kind) {
    return clause.columnConstraint().stream().filter(kind::isInstance).map(kind::cast);
  }
}
