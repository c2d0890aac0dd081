package dev.firn.source.mysql.value;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import dev.firn.source.mysql.catalog.MySqlTable;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A table as a TABLE_MAP event describes it under {@code binlog_row_metadata = FULL}. */
public final class TableMapMetadata {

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

  /** In the order of their codes. */
  private static final List<MySqlDataType> GEOMETRIES =
      List.copyOf(EnumSet.range(MySqlDataType.GEOMETRY, MySqlDataType.GEOMCOLLECTION));

  private final Map<Integer, BinlogBytes> fields = new HashMap<>();
  private final CharsetDecoders charsets;
  private final List<MySqlColumn> columns = new ArrayList<>();
  private final List<String> primaryKey = new ArrayList<>();

  private TableMapMetadata(CharsetDecoders charsets) {
    this.charsets = charsets;
  }

  /**
   * Null if the event has no names, or a type that is not known here.
   *
   * @param map the event, after its types
   */
  public static @Nullable TableMapMetadata read(
      BinlogBytes map, List<TableMapType> types, CharsetDecoders charsets) {
    if (types.isEmpty() || types.stream().anyMatch(each -> each.type() == MySqlDataType.VECTOR)) {
      return null;
    }
    TableMapMetadata logged = new TableMapMetadata(charsets);
    try {
      BinlogBytes nullable = new BinlogBytes(map.readBytes((types.size() + 7) / 8));
      while (map.remaining() > 0) {
        logged.fields.put(
            map.readByte(), new BinlogBytes(map.readBytes((int) map.readPackedInteger())));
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
  public boolean agreeWith(MySqlTable table) {
    if (table.columns().size() != columns.size()) {
      return false;
    }
    boolean signsAreSure = true;
    for (int i = 0; i < columns.size(); i++) {
      MySqlColumn known = table.columns().get(i);
      MySqlColumn logged = columns.get(i);
      // Early releases of 8.0 give a YEAR no bit for its sign, which shifts those that follow.
      signsAreSure &= known.type() != MySqlDataType.YEAR;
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
  public MySqlTable redefine(MySqlTable known) {
    // The event has no display widths.
    MySqlTable table =
        known.withColumns(
            columns.stream()
                .map(
                    logged ->
                        known
                            .column(logged.name())
                            .filter(ours -> ours.flag() && logged.fitsIn(ours))
                            .orElse(logged))
                .toList());
    Map<String, List<String>> keys = new TreeMap<>(known.uniqueKeys());
    keys.remove(MySqlTable.PRIMARY);
    List<String> names = columns.stream().map(MySqlColumn::name).toList();
    keys.values().removeIf(key -> !names.containsAll(key));
    // Without a primary key, the event names the unique key that serves as one.
    if (!primaryKey.isEmpty()
        && (known.uniqueKeys().containsKey(MySqlTable.PRIMARY)
            || !keys.containsValue(primaryKey))) {
      keys.put(MySqlTable.PRIMARY, List.copyOf(primaryKey));
    }
    return table.withUniqueKeys(keys).inDoubt();
  }

  /** Each field lists only the columns that it applies to. */
  private void readColumns(List<TableMapType> types, BinlogBytes nullable) {
    IntUnaryOperator textCollations = collations(DEFAULT_CHARSET, COLUMN_CHARSET);
    IntUnaryOperator labelCollations = collations(LABELS_DEFAULT_CHARSET, LABELS_COLUMN_CHARSET);
    int numbers = 0;
    int texts = 0;
    int lists = 0;
    for (TableMapType each : types) {
      MySqlDataType type = each.type();
      int length = each.length();
      boolean unsigned = false;
      String charset = "";
      List<String> labels = List.of();
      switch (each.type().family) {
        // These bits run from the highest of each byte to the lowest.
        case INTEGER, DECIMAL, FLOAT, DOUBLE, YEAR ->
            unsigned = field(SIGNEDNESS).bit(0, numbers++ ^ 7) && each.type() != MySqlDataType.YEAR;
        case TEXT -> {
          CharsetDecoders.Collation collation =
              charsets.collation(textCollations.applyAsInt(texts++));
          charset = collation.charset();
          length /= collation.bytesPerCharacter();
        }
        case ENUM, SET -> {
          charset = charsets.collation(labelCollations.applyAsInt(lists++)).charset();
          labels =
              labels(field(each.type() == MySqlDataType.ENUM ? ENUM_LABELS : SET_LABELS), charset);
        }
        case GEOMETRY -> type = GEOMETRIES.get((int) field(GEOMETRY_TYPE).readPackedInteger());
        default -> {}
      }
      BinlogBytes names = field(COLUMN_NAME);
      columns.add(
          new MySqlColumn(
                  names.text((int) names.readPackedInteger(), StandardCharsets.UTF_8),
                  type,
                  length,
                  each.scale(),
                  unsigned,
                  charset,
                  labels,
                  false,
                  nullable.bit(0, columns.size()),
                  false,
                  false,
                  false)
              .convertedTo(charset));
    }
  }

  /** Either a default with its exceptions, or one for each column in turn. */
  private IntUnaryOperator collations(int withDefault, int oneByOne) {
    BinlogBytes in = fields.get(withDefault);
    if (in == null) {
      return index -> (int) field(oneByOne).readPackedInteger();
    }
    int usual = (int) in.readPackedInteger();
    Map<Integer, Integer> exceptions = new HashMap<>();
    while (in.remaining() > 0) {
      exceptions.put((int) in.readPackedInteger(), (int) in.readPackedInteger());
    }
    return index -> exceptions.getOrDefault(index, usual);
  }

  private List<String> labels(BinlogBytes in, String charset) {
    List<String> labels = new ArrayList<>();
    for (long left = in.readPackedInteger(); left > 0; left--) {
      labels.add(charsets.of(charset).read(in, (int) in.readPackedInteger()));
    }
    return labels;
  }

  private void readPrimaryKey() {
    boolean prefixes = fields.containsKey(PRIMARY_KEY_WITH_PREFIX);
    BinlogBytes in = field(prefixes ? PRIMARY_KEY_WITH_PREFIX : PRIMARY_KEY);
    while (in.remaining() > 0) {
      primaryKey.add(columns.get((int) in.readPackedInteger()).name());
      if (prefixes) {
        in.readPackedInteger();
      }
    }
  }

  private BinlogBytes field(int type) {
    return fields.getOrDefault(type, new BinlogBytes(new byte[0]));
  }
}
