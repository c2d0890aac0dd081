package dev.firn.buffer.control;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The comments that a table is to have in the warehouse.
 *
 * @param schemaVersion the schema whose names the columns have here
 * @param table empty if it has none
 */
public record TableComments(long schemaVersion, String table, Map<String, String> columns) {
  /**
   * What apply has made of them.
   *
   * @param fingerprint differs whenever Snowflake's comments must be looked at again
   * @param written the digests of Firn's comments, so that it changes none of anyone else's
   * @param refusal Snowflake's, if any
   */
  public record Applied(String fingerprint, Set<String> written, @Nullable String refusal) {}
}
