package dev.firn.buffer.control;

import dev.firn.change.TableId;

/**
 * A column's last value that was too long for Snowflake's default length.
 *
 * @param column its id
 */
public record LongValue(TableId table, int column, long seq) {
  public String key() {
    return table.key() + "/" + column;
  }
}
