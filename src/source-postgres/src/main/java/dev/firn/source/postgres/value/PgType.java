package dev.firn.source.postgres.value;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.config.DecimalType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a type's values are printed. Domains have been resolved to their base types.
 *
 * @param modifier the column's or domain's type modifier; for money, the digits after the point
 * @param fields an array's element, under its delimiter for a name, or a composite's fields
 * @param labels an enum's, each after its oid, so that a renamed one shows
 * @param labelVersions for each label, the transaction that last altered it. None for a range over
 *     an enum, and in what release 0.1.0 stored
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PgType(
    Form form, int modifier, List<Field> fields, List<String> labels, List<Long> labelVersions) {

  public enum Form {
    INTEGER(Kind.INTEGER, "int[248]out"),
    NUMERIC(Kind.DECIMAL, "numeric_out"),
    MONEY(Kind.DECIMAL, "cash_out"),
    FLOAT(Kind.FLOAT, "float[48]out"),
    BOOLEAN(Kind.BOOLEAN, "boolout"),
    BYTEA(Kind.BINARY, "byteaout"),
    DATE(Kind.DATE, "date_out"),
    TIME(Kind.TIME, "time_out"),
    TIMESTAMP(Kind.TIMESTAMP, "timestamp_out"),
    TIMESTAMPTZ(Kind.INSTANT, "timestamptz_out"),
    JSON(Kind.JSON, "jsonb?_out"),
    HSTORE(Kind.JSON, "hstore_out"),
    GEOMETRY(Kind.JSON, "(geometry|geography)_out"),
    VECTOR(Kind.JSON, "(vector|halfvec)_out"),
    ARRAY(Kind.JSON, "array_out"),
    COMPOSITE(Kind.JSON, "record_out"),
    TEXT(Kind.TEXT, "(?s).*");

    private final Kind kind;
    private final Pattern outputFunctions;

    Form(Kind kind, String outputFunctions) {
      this.kind = kind;
      this.outputFunctions = Pattern.compile(outputFunctions);
    }

    static Form printedBy(String function) {
      return Stream.of(values())
          .filter(form -> form.outputFunctions.matcher(function).matches())
          .findFirst()
          .orElseThrow();
    }
  }

  /**
   * @param number a composite's attnum, which shows a field that was dropped and added again
   */
  record Field(int number, String name, PgType type) {}

  /** An enum's label, and the transaction that last altered it. */
  public record Label(String text, long version) {}

  public static final PgType TEXT = of(Form.TEXT, -1);

  private static final int MONEY_DIGITS = 19;
  private static final int MODIFIER_HEADER = 4;

  public PgType {
    fields = requireNonNullElse(fields, List.of());
    labels = requireNonNullElse(labels, List.of());
    labelVersions = requireNonNullElse(labelVersions, List.of());
  }

  public static PgType of(Form form, int modifier) {
    return new PgType(form, modifier, List.of(), List.of(), List.of());
  }

  /** A numeric without precision gets the type that the user named for it, if any. */
  public ValueType valueType(@Nullable DecimalType bareNumeric) {
    return switch (form) {
      case NUMERIC -> numeric(bareNumeric);
      case MONEY -> ValueType.decimal(MONEY_DIGITS, modifier);
      case VECTOR -> ValueType.VECTOR;
      default -> ValueType.of(form.kind);
    };
  }

  private ValueType numeric(@Nullable DecimalType bare) {
    if (modifier < MODIFIER_HEADER) {
      if (bare == null) {
        return ValueType.BARE_DECIMAL;
      }
      return bare.equals(DecimalType.TEXT)
          ? ValueType.of(Kind.TEXT)
          : ValueType.decimal(bare.precision(), bare.scale());
    }
    int packed = modifier - MODIFIER_HEADER;
    // The scale is the low eleven bits, with a sign.
    return ValueType.decimal(packed >> 16, ((packed & 0x7ff) ^ 1024) - 1024);
  }

  @JsonIgnore
  public boolean isEnum() {
    return !labelVersions.isEmpty();
  }

  /** Whether it is a PostGIS geometry or geography, or has one inside. */
  public boolean holdsGeometry() {
    return form == Form.GEOMETRY || fields.stream().anyMatch(field -> field.type().holdsGeometry());
  }

  /** Of an enum. */
  public Map<String, Label> labelsByOid() {
    Map<String, Label> byOid = new LinkedHashMap<>();
    for (int i = 0; i < labelVersions.size(); i++) {
      String[] oidAndText = labels.get(i).split("=", 2);
      byOid.put(oidAndText[0], new Label(oidAndText[1], labelVersions.get(i)));
    }
    return byOid;
  }

  /** An enum's labels, or those of a range over one; none for any other type. */
  public Set<String> scalarLabels() {
    return form == Form.TEXT ? labelTexts().collect(toSet()) : Set.of();
  }

  /** The texts of an enum's labels, or of those of the enums inside this type. */
  public Stream<String> labelTexts() {
    return Stream.concat(
        labels.stream().map(label -> label.substring(label.indexOf('=') + 1)),
        fields.stream().flatMap(field -> field.type().labelTexts()));
  }

  /** The {@link #labelVersions} of the enums inside this type. */
  public Stream<Long> nestedLabelVersions() {
    return fields.stream()
        .map(Field::type)
        .flatMap(type -> Stream.concat(type.labelVersions.stream(), type.nestedLabelVersions()));
  }

  /** Whether stored values still read as they did. A grown enum changes none of them. */
  public boolean readsAs(PgType earlier) {
    // Release 0.1.0 took a vector for text, which is printed alike.
    if ((form != earlier.form && !(form == Form.VECTOR && earlier.form == Form.TEXT))
        || fields.size() != earlier.fields.size()
        || !labels.containsAll(earlier.labels)) {
      return false;
    }
    return IntStream.range(0, fields.size())
        .allMatch(
            i ->
                fields.get(i).number() == earlier.fields.get(i).number()
                    && fields.get(i).name().equals(earlier.fields.get(i).name())
                    && fields.get(i).type().readsAs(earlier.fields.get(i).type()));
  }
}
