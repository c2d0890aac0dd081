package dev.firn.warehouse.layout;

import dev.firn.config.TableMode;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The columns that Firn adds to a table or view. */
public enum MetadataColumn {
  SEQ(SnowflakeTypes.INTEGER),
  OP(SnowflakeTypes.TEXT),
  CHANGED_AT(SnowflakeTypes.INSTANT),
  APPLIED_AT(SnowflakeTypes.INSTANT),
  OVERFLOW("OBJECT"),
  DELETED("BOOLEAN"),
  VALID_FROM(SnowflakeTypes.INSTANT),
  VALID_TO(SnowflakeTypes.INSTANT),
  CURRENT("BOOLEAN"),
  /** A hash of the whole row, where the source table has no key. */
  KEY(SnowflakeTypes.TEXT),
  /** Numbers identical rows from 1, where the source table has no key. */
  COPY(SnowflakeTypes.INTEGER),
  /** The row's source table, where several share a table. */
  ORIGIN(SnowflakeTypes.TEXT),
  TRANSACTION(SnowflakeTypes.TEXT),
  POSITION(SnowflakeTypes.TEXT),
  BEFORE("OBJECT"),
  UNCHANGED("ARRAY");

  private final String type;

  MetadataColumn(String type) {
    this.type = type;
  }

  /** Those of a table. A log's view has its own choice. */
  static List<MetadataColumn> of(TableMode mode, boolean keyless) {
    List<MetadataColumn> columns =
        new ArrayList<>(List.of(SEQ, OP, CHANGED_AT, APPLIED_AT, OVERFLOW));
    columns.addAll(onlyOf(mode));
    if (keyless) {
      columns.addAll(List.of(KEY, COPY));
    }
    return columns;
  }

  /** Those that a table has only in this mode. */
  public static List<MetadataColumn> onlyOf(TableMode mode) {
    return switch (mode) {
      case SOFT_DELETE -> List.of(DELETED);
      case HISTORY -> List.of(VALID_FROM, VALID_TO, CURRENT);
      case REPLICA, LOG -> List.of();
    };
  }

  /** The mode in which Firn has kept a table that has these columns. */
  public static Optional<TableMode> modeOf(List<String> columns) {
    if (!columns.contains(SEQ.sql())) {
      return Optional.empty();
    }
    return Optional.of(
        columns.contains(CURRENT.sql())
            ? TableMode.HISTORY
            : columns.contains(DELETED.sql()) ? TableMode.SOFT_DELETE : TableMode.REPLICA);
  }

  /** Its name, which needs no quotes. */
  public String sql() {
    return "_FIRN_" + name();
  }

  public String type() {
    return type;
  }
}
