package dev.firn.warehouse;

import dev.firn.config.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The columns that Firn adds to a table or view. */
public enum OwnColumn {
  SEQ(Types.INTEGER),
  OP(Types.TEXT),
  CHANGED_AT(Types.INSTANT),
  APPLIED_AT(Types.INSTANT),
  OVERFLOW("OBJECT"),
  DELETED("BOOLEAN"),
  VALID_FROM(Types.INSTANT),
  VALID_TO(Types.INSTANT),
  CURRENT("BOOLEAN"),
  /** A hash of the whole row, where the source table has no key. */
  KEY(Types.TEXT),
  /** Numbers identical rows from 1, where the source table has no key. */
  COPY(Types.INTEGER),
  /** The row's source table, where several share a table. */
  ORIGIN(Types.TEXT),
  TRANSACTION(Types.TEXT),
  POSITION(Types.TEXT),
  BEFORE("OBJECT"),
  UNCHANGED("ARRAY");

  private final String type;

  OwnColumn(String type) {
    this.type = type;
  }

  /** Those of a table. A log's view has its own choice. */
  static List<OwnColumn> of(Mode mode, boolean keyless) {
    List<OwnColumn> columns = new ArrayList<>(List.of(SEQ, OP, CHANGED_AT, APPLIED_AT, OVERFLOW));
    if (mode == Mode.SOFT_DELETE) {
      columns.add(DELETED);
    } else if (mode == Mode.HISTORY) {
      columns.addAll(List.of(VALID_FROM, VALID_TO, CURRENT));
    }
    if (keyless) {
      columns.addAll(List.of(KEY, COPY));
    }
    return columns;
  }

  /** The mode in which Firn has kept a table that has these columns. */
  public static Optional<Mode> modeOf(List<String> columns) {
    if (!columns.contains(SEQ.sql())) {
      return Optional.empty();
    }
    return Optional.of(
        columns.contains(CURRENT.sql())
            ? Mode.HISTORY
            : columns.contains(DELETED.sql()) ? Mode.SOFT_DELETE : Mode.REPLICA);
  }

  /** Its name, which needs no quotes. */
  public String sql() {
    return "_FIRN_" + name();
  }

  String type() {
    return type;
  }
}
