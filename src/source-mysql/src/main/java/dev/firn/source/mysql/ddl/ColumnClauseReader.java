package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.MySqlSqlText;
import io.debezium.ddl.parser.mysql.generated.MySqlLexer;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CharsetWithOptBinaryContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnAttributeContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DataTypeContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.FieldDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TextStringContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;

/** Reads a column's type and attributes in a CREATE or ALTER statement. */
final class ColumnClauseReader {

  private static final Pattern SIZE = Pattern.compile("(?<=[(,])\\d+");
  private static final int FLOAT_BITS = 24;

  private final FieldDefinitionContext field;
  private final DataTypeContext declared;
  private final List<Integer> sizes;

  ColumnClauseReader(FieldDefinitionContext field) {
    this.field = field;
    this.declared = field.dataType();
    this.sizes =
        SIZE.matcher(declared.stringList() == null ? declared.getText() : "")
            .results()
            .map(size -> (int) Math.min(Integer.MAX_VALUE, Long.parseLong(size.group())))
            .toList();
  }

  /**
   * @param ownType null unless the declared type stands in for one that MySQL lacks
   */
  MySqlTableEditor.DeclaredColumn read(
      String name, String tableCharset, @Nullable MySqlDataType ownType) {
    MySqlDataType type = ownType == null ? type() : ownType;
    int length = 0;
    int scale = 0;
    if (type.hasLength()) {
      length = size(0, 1);
    } else if (type == MySqlDataType.DECIMAL || sizes.size() == 2) {
      length = size(0, 10);
      scale = size(1, 0);
    } else if (type == MySqlDataType.TIME
        || type == MySqlDataType.DATETIME
        || type == MySqlDataType.TIMESTAMP) {
      scale = size(0, 0);
    }
    String charset = type.family.hasCharset() ? charset().orElse(tableCharset) : "";
    boolean autoIncrement = isSerial() || has(MySqlLexer.AUTO_INCREMENT_SYMBOL);
    MySqlColumn column =
        new MySqlColumn(
            name,
            type,
            length,
            scale,
            isUnsigned(),
            charset,
            MySqlGrammar.all(declared.stringList(), TextStringContext.class).stream()
                .map(ColumnClauseReader::label)
                .toList(),
            false,
            !autoIncrement && nullabilities().allMatch(said -> said.NOT_SYMBOL() == null),
            field.AS_SYMBOL() != null,
            autoIncrement,
            type == MySqlDataType.TINYINT && !isUnsigned() && (size(0, 0) == 1 || isBoolean()));
    return new MySqlTableEditor.DeclaredColumn(
        column.convertedTo(charset),
        isPrimaryKey(),
        isUnique(),
        defaultText(),
        isNullableByMode(type));
  }

  boolean isPrimaryKey() {
    return has(MySqlLexer.KEY_SYMBOL);
  }

  boolean isUnique() {
    return isSerial() || has(MySqlLexer.UNIQUE_SYMBOL);
  }

  /** The lexer has already turned most synonyms, such as INT8 and DEC, into their types' tokens. */
  private MySqlDataType type() {
    int first = declared.getStart().getType();
    return switch (first) {
      case MySqlLexer.BOOL_SYMBOL, MySqlLexer.BOOLEAN_SYMBOL -> MySqlDataType.TINYINT;
      // VECTOR has this token too.
      case MySqlLexer.BIT_SYMBOL -> MySqlDataType.named(declared.getStart().getText());
      case MySqlLexer.SERIAL_SYMBOL -> MySqlDataType.BIGINT;
      case MySqlLexer.FIXED_SYMBOL, MySqlLexer.NUMERIC_SYMBOL -> MySqlDataType.DECIMAL;
      case MySqlLexer.REAL_SYMBOL -> MySqlDataType.DOUBLE;
      case MySqlLexer.FLOAT_SYMBOL ->
          sizes.size() == 1 && sizes.get(0) > FLOAT_BITS
              ? MySqlDataType.DOUBLE
              : MySqlDataType.FLOAT;
      case MySqlLexer.GEOMETRYCOLLECTION_SYMBOL -> MySqlDataType.GEOMCOLLECTION;
      case MySqlLexer.LONG_SYMBOL ->
          declared.VARBINARY_SYMBOL() == null ? MySqlDataType.MEDIUMTEXT : MySqlDataType.MEDIUMBLOB;
      case MySqlLexer.NVARCHAR_SYMBOL -> MySqlDataType.VARCHAR;
      case MySqlLexer.CHAR_SYMBOL, MySqlLexer.NCHAR_SYMBOL, MySqlLexer.NATIONAL_SYMBOL ->
          declared.VARYING_SYMBOL() == null && declared.VARCHAR_SYMBOL() == null
              ? MySqlDataType.CHAR
              : MySqlDataType.VARCHAR;
      default ->
          MySqlDataType.named(MySqlLexer.VOCABULARY.getSymbolicName(first).replace("_SYMBOL", ""));
    };
  }

  private Optional<String> charset() {
    CharsetWithOptBinaryContext clause = declared.charsetWithOptBinary();
    if (clause != null && clause.ascii() != null) {
      return Optional.of("latin1");
    } else if (clause != null && clause.unicode() != null) {
      return Optional.of("ucs2");
    } else if (clause != null && clause.BYTE_SYMBOL() != null) {
      return Optional.of("binary");
    }
    List<@Nullable ParseTree> places = new ArrayList<>(Arrays.asList(clause, field.collate()));
    field.columnAttribute().forEach(attribute -> places.add(attribute.collate()));
    boolean national = declared.getStart().getText().matches("(?i)NATIONAL|NCHAR|NVARCHAR");
    return MySqlGrammar.charset(places)
        .or(() -> national ? Optional.of("utf8mb3") : Optional.empty());
  }

  /** Only the server knows what a member in hex or in bits is in the column's character set. */
  private static String label(TextStringContext member) {
    if (member.textStringLiteral() == null) {
      throw new IllegalArgumentException("a member that is no string");
    }
    return MySqlSqlText.string(member.getText()).replaceFirst(" +\\z", "");
  }

  private boolean isUnsigned() {
    return declared.SERIAL_SYMBOL() != null
        || (declared.fieldOptions() != null
            && declared.fieldOptions().SIGNED_SYMBOL().size()
                < declared.fieldOptions().getChildCount());
  }

  private boolean isBoolean() {
    return declared.BOOL_SYMBOL() != null || declared.BOOLEAN_SYMBOL() != null;
  }

  private boolean isSerial() {
    return declared.SERIAL_SYMBOL() != null || has(MySqlLexer.SERIAL_SYMBOL);
  }

  /** The last DEFAULT counts. Null if there is none. */
  private @Nullable String defaultText() {
    return attributes(MySqlLexer.DEFAULT_SYMBOL)
        .map(given -> MySqlGrammar.tokens(given.getChild(1)))
        .reduce((first, last) -> last)
        .orElse(null);
  }

  /**
   * With explicit_defaults_for_timestamp = OFF, a TIMESTAMP is NOT NULL unless it says otherwise.
   */
  private boolean isNullableByMode(MySqlDataType type) {
    return type == MySqlDataType.TIMESTAMP && nullabilities().findAny().isEmpty();
  }

  private int size(int index, int otherwise) {
    return index < sizes.size() ? sizes.get(index) : otherwise;
  }

  /** Each NULL and NOT NULL. */
  private Stream<ColumnAttributeContext> nullabilities() {
    return field.columnAttribute().stream().filter(attribute -> attribute.nullLiteral() != null);
  }

  private boolean has(int keyword) {
    return attributes(keyword).findAny().isPresent();
  }

  private Stream<ColumnAttributeContext> attributes(int keyword) {
    return field.columnAttribute().stream()
        .filter(attribute -> attribute.value != null && attribute.value.getType() == keyword);
  }
}
