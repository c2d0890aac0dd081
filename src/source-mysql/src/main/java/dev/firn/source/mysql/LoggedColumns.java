package dev.firn.source.mysql;

import dev.firn.source.mysql.DataType.Family;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A table as a TABLE_MAP event describes it under {@code binlog_row_metadata = FULL}. */
final class LoggedColumns {

  private static final int SIGNEDNESS = 1;
  private static final int DEFAULT_CHARSET = 2;
  private static final int COLUMN_CHARSET = 3;
  private static final int COLUMN_NAME = 4;
  private static final int SET_LABELS = 5;
  private static final int ENUM_LABELS = 6;
  private static final int GEOMETRY_TYPE = 7;
  private static final int PRIMARY_KEY = 8;
  private static final int PRIMARY_KEY_WITH_PREFIX = 9;
  private static final int LABELS_DEFAULT_CHARSET = 10;
  private static final int LABELS_COLUMN_CHARSET = 11;

  private static final List<DataType> GEOMETRIES =
      List.of(
          DataType.GEOMETRY,
          DataType.POINT,
          DataType.LINESTRING,
          DataType.POLYGON,
          DataType.MULTIPOINT,
          DataType.MULTILINESTRING,
          DataType.MULTIPOLYGON,
          DataType.GEOMCOLLECTION);

  private final Map<Integer, Bytes> fields = new HashMap<>();
  private final Charsets charsets;
  private final List<ColumnDefinition> columns = new ArrayList<>();
  private final List<String> primaryKey = new ArrayList<>();

  private LoggedColumns(Charsets charsets) {
    this.charsets = charsets;
  }

  /**
   * Null if the event has no names, or a type that is not known here.
   *
   * @param map the event, after its types
   */
  static @Nullable LoggedColumns read(Bytes map, List<TableMapType> types, Charsets charsets) {
    if (types.isEmpty() || types.stream().anyMatch(each -> each.type() == DataType.VECTOR)) {
      return null;
    }
    LoggedColumns logged = new LoggedColumns(charsets);
    try {
      Bytes nullable = new Bytes(map.take((types.size() + 7) / 8));
      while (map.remaining() > 0) {
        logged.fields.put(map.next(), new Bytes(map.take((int) map.packed())));
      }
      if (!logged.fields.containsKey(COLUMN_NAME)) {
        return null;
      }
      logged.readColumns(types, nullable);
      logged.readPrimaryKey();
      return logged;
    } catch (IndexOutOfBoundsException unknownForm) {
      return null;
    }
  }

  /** Whether the definition has these columns, as far as their types' codes cannot tell. */
  boolean agreeWith(TableDefinition table) {
    if (table.columns().size() != columns.size()) {
      return false;
    }
    boolean signsAreSure = true;
    for (int i = 0; i < columns.size(); i++) {
      ColumnDefinition known = table.columns().get(i);
      ColumnDefinition logged = columns.get(i);
      // Early releases of 8.0 give a YEAR no bit for its sign, which shifts those that follow.
      signsAreSure &= known.type() != DataType.YEAR;
      if (!known.name().equalsIgnoreCase(logged.name())
          || (signsAreSure
              && known.type().family == Family.INTEGER
              && known.unsigned() != logged.unsigned())) {
        return false;
      }
    }
    return true;
  }

  /** The table with these columns. It stays in doubt, since the event lacks its other keys. */
  TableDefinition redefine(TableDefinition known) {
    TableDefinition table = known.withColumns(List.copyOf(columns));
    Map<String, List<String>> keys = new TreeMap<>(known.uniqueKeys());
    keys.remove(TableDefinition.PRIMARY);
    List<String> names = columns.stream().map(ColumnDefinition::name).toList();
    keys.values().removeIf(key -> !names.containsAll(key));
    // Without a primary key, the event names the unique key that serves as one.
    if (!primaryKey.isEmpty()
        && (known.uniqueKeys().containsKey(TableDefinition.PRIMARY)
            || !keys.containsValue(primaryKey))) {
      keys.put(TableDefinition.PRIMARY, List.copyOf(primaryKey));
    }
    return table.withUniqueKeys(keys).inDoubt();
  }

  /** Each field lists only the columns that it applies to. */
  private void readColumns(List<TableMapType> types, Bytes nullable) {
    IntUnaryOperator textCollations = collations(DEFAULT_CHARSET, COLUMN_CHARSET);
    IntUnaryOperator labelCollations = collations(LABELS_DEFAULT_CHARSET, LABELS_COLUMN_CHARSET);
    int numbers = 0;
    int texts = 0;
    int lists = 0;
    for (TableMapType each : types) {
      DataType type = each.type();
      int length = each.length();
      boolean unsigned = false;
      String charset = "";
      List<String> labels = List.of();
      switch (each.type().family) {
        // These bits run from the highest of each byte to the lowest.
        case INTEGER, DECIMAL, FLOAT, DOUBLE, YEAR ->
            unsigned = field(SIGNEDNESS).bit(0, numbers++ ^ 7) && each.type() != DataType.YEAR;
        case TEXT -> {
          Charsets.Collation collation = charsets.collation(textCollations.applyAsInt(texts++));
          charset = collation.charset();
          length /= collation.bytesPerCharacter();
        }
        case ENUM, SET -> {
          charset = charsets.collation(labelCollations.applyAsInt(lists++)).charset();
          labels = labels(field(each.type() == DataType.ENUM ? ENUM_LABELS : SET_LABELS), charset);
        }
        case GEOMETRY -> type = GEOMETRIES.get((int) field(GEOMETRY_TYPE).packed());
        default -> {}
      }
      Bytes names = field(COLUMN_NAME);
      columns.add(
          new ColumnDefinition(
                  names.text((int) names.packed(), StandardCharsets.UTF_8),
                  type,
                  length,
                  each.scale(),
                  unsigned,
                  charset,
                  labels,
                  false,
                  nullable.bit(0, columns.size()),
                  false,
                  false)
              .convertedTo(charset));
    }
  }

  /** Either a default with its exceptions, or one for each column in turn. */
  private IntUnaryOperator collations(int withDefault, int oneByOne) {
    Bytes in = fields.get(withDefault);
    if (in == null) {
      return index -> (int) field(oneByOne).packed();
    }
    int usual = (int) in.packed();
    Map<Integer, Integer> exceptions = new HashMap<>();
    while (in.remaining() > 0) {
      exceptions.put((int) in.packed(), (int) in.packed());
    }
    return index -> exceptions.getOrDefault(index, usual);
  }

  private List<String> labels(Bytes in, String charset) {
    List<String> labels = new ArrayList<>();
    for (long left = in.packed(); left > 0; left--) {
      labels.add(charsets.of(charset).read(in, (int) in.packed()));
    }
    return labels;
  }

  private void readPrimaryKey() {
    boolean prefixes = fields.containsKey(PRIMARY_KEY_WITH_PREFIX);
    Bytes in = field(prefixes ? PRIMARY_KEY_WITH_PREFIX : PRIMARY_KEY);
    while (in.remaining() > 0) {
      primaryKey.add(columns.get((int) in.packed()).name());
      if (prefixes) {
        in.packed();
      }
    }
  }

  private Bytes field(int type) {
    return fields.getOrDefault(type, new Bytes(new byte[0]));
  }
}
