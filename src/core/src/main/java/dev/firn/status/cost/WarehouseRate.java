package dev.firn.status.cost;

import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the warehouse takes while it runs. Stored. */
public record WarehouseRate(double creditsPerHour) {
  public static final WarehouseRate X_SMALL = new WarehouseRate(1);

  /** Each takes twice as much as the one before. */
  private static final List<String> SIZES =
      List.of(
          "X-SMALL SMALL MEDIUM LARGE X-LARGE 2X-LARGE 3X-LARGE 4X-LARGE 5X-LARGE 6X-LARGE"
              .split(" "));

  private static final double SECOND_GENERATION = 1.35;

  /** Wakes no warehouse. One that the role does not see counts as X-Small. */
  public static WarehouseRate read(SnowflakeSession session, String warehouse) throws SQLException {
    Map<String, WarehouseRate> alike = new HashMap<>();
    session.forEachRow(
        "SHOW WAREHOUSES LIKE " + Sql.text(warehouse),
        row -> alike.put(row.getString("name"), of(row)));
    return alike.getOrDefault(warehouse, X_SMALL);
  }

  private static WarehouseRate of(ResultSet row) throws SQLException {
    int size = SIZES.indexOf(String.valueOf(row.getString("size")).toUpperCase(Locale.ROOT));
    return new WarehouseRate(
        Math.pow(2, Math.max(0, size)) * (isSecondGeneration(row) ? SECOND_GENERATION : 1));
  }

  /** Not every account's listing has the column. */
  private static boolean isSecondGeneration(ResultSet row) throws SQLException {
    for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
      if (row.getMetaData().getColumnName(column).equals("resource_constraint")) {
        return "STANDARD_GEN_2".equals(row.getString(column));
      }
    }
    return false;
  }
}
