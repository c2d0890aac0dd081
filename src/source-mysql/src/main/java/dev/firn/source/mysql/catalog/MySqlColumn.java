package dev.firn.source.mysql.catalog;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * A column, as far as its definition bears on its values.
 *
 * @param length the declared length or precision, where the type has one
 * @param scale the digits after the point, of a number or of seconds
 * @param charset empty for a type that has none
 * @param labels the members of an ENUM or SET
 * @param blurredLabels whether a {@code ?} in a label may stand for an emoji or the like, which the
 *     server's catalog cannot show
 * @param flag whether it is a signed {@code TINYINT(1)}. MySQL 8 forgets an unsigned one's width
 */
public record MySqlColumn(
    String name,
    MySqlDataType type,
    int length,
    int scale,
    boolean unsigned,
    String charset,
    List<String> labels,
    boolean blurredLabels,
    boolean nullable,
    boolean generated,
    boolean autoIncrement,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean flag) {

  public MySqlColumn named(String other) {
    return with(other, type, charset, nullable, this);
  }

  public MySqlColumn typed(MySqlDataType other) {
    return with(name, other, charset, nullable, this);
  }

  public MySqlColumn notNull() {
    return with(name, type, charset, false, this);
  }

  public MySqlColumn convertedTo(String other) {
    if (charset.isEmpty()) {
      return this;
    }
    return other.equals("binary") && type.family == Family.TEXT
        ? with(name, type.asBytes(), "", nullable, this)
        : with(name, type, other, nullable, this);
  }

  private MySqlColumn with(
      String name, MySqlDataType type, String charset, boolean nullable, MySqlColumn labelled) {
    return new MySqlColumn(
        name,
        type,
        length,
        scale,
        unsigned,
        charset,
        labelled.labels,
        labelled.blurredLabels,
        nullable,
        generated,
        autoIncrement,
        flag);
  }

  /** Puts back the labels that the catalog blurred, if they are known in full. */
  MySqlColumn withLabelsOf(MySqlColumn known) {
    List<String> blurred =
        known.labels.stream().map(label -> label.replaceAll("[^\\x{0}-\\x{FFFF}]", "?")).toList();
    return blurredLabels && labels.equals(blurred)
        ? with(name, type, charset, nullable, known)
        : this;
  }

  /** MariaDB's YEAR(2), which stores the whole year but shows and compares only two digits. */
  @JsonIgnore
  public boolean isShortYear() {
    return type == MySqlDataType.YEAR && length == 2;
  }

  public ValueType valueType() {
    if (type == MySqlDataType.DECIMAL) {
      return ValueType.decimal(length, scale);
    } else if (type == MySqlDataType.JSON_TEXT) {
      return ValueType.of(ValueType.Kind.JSON);
    }
    return ValueType.of(
        type == MySqlDataType.BIT && length == 1 ? ValueType.Kind.BOOLEAN : type.family.kind);
  }

  public SourceColumn describe() {
    String size = "";
    if (!labels.isEmpty()) {
      size =
          labels.stream()
              .map(label -> label.replace("'", "''"))
              .collect(Collectors.joining("','", "('", "')"));
    } else if (type.hasLength()) {
      size = "(" + length + ")";
    } else if (length > 0) {
      size = "(" + length + "," + scale + ")";
    } else if (scale > 0) {
      size = "(" + scale + ")";
    }
    String words = type.name().toLowerCase(Locale.ROOT) + size + (unsigned ? " unsigned" : "");
    return new SourceColumn(name, valueType(), words, !blurredLabels, flag, null);
  }

  /** Whether the other's type has each value of this one's, and prints it alike. */
  public boolean fitsIn(MySqlColumn next) {
    if (type.family != next.type.family
        || !charset.equals(next.charset)
        || (type == MySqlDataType.JSON_TEXT) != (next.type == MySqlDataType.JSON_TEXT)) {
      return false;
    }
    boolean signFits = unsigned || !next.unsigned;
    return switch (type.family) {
      case INTEGER ->
          signFits && next.type.bytes >= type.bytes + (unsigned == next.unsigned ? 0 : 1);
      case DECIMAL -> signFits && next.scale == scale && next.length >= length;
      case FLOAT, DOUBLE, BIT -> signFits && next.scale == scale && next.length == length;
      case TIME, DATETIME, TIMESTAMP -> next.scale >= scale;
      case TEXT, BYTES ->
          type.bytes > 0
              ? next.type.bytes >= type.bytes
              : next.type == type
                  && (type == MySqlDataType.BINARY ? next.length == length : next.length >= length);
      case ENUM -> next.labels.containsAll(labels);
      // A set prints its members in the order of the definition.
      case SET -> next.labels.stream().filter(labels::contains).toList().equals(labels);
      case PRINTED -> next.type == type;
      case YEAR, DATE, JSON, GEOMETRY -> true;
    };
  }
}
