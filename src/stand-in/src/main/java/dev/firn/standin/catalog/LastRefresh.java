package dev.firn.standin.catalog;

/**
 * The last refresh of a dynamic table.
 *
 * @param dataMillis it holds all that had committed by then
 * @param sources differs once a table that it reads has changed
 */
public record LastRefresh(long dataMillis, String sources) {
  public static final MetadataTopic<LastRefresh> TOPIC =
      new MetadataTopic<>("refresh", LastRefresh.class);

  /** The property that says how Snowflake would refresh the table. */
  public static final String MODE = "REFRESH_MODE";

  public static final String MODE_REASON = "REFRESH_MODE_REASON";
}
