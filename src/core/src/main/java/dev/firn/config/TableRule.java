package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the {@code table.*} rules say about one table. A list is empty where it was not set.
 *
 * @param name the warehouse name, where the source's template does not give it
 * @param shared whether it is one of several shards in its warehouse table
 * @param acceptsOverflow whether values that overflowed to NULL are expected
 * @param live whether it has a live view
 * @param ignoresFormerFilter whether it is copied without a filter that it had under another name
 * @param applyInterval null where its source's holds
 * @param applyGroup null where it has none of its own
 * @param snapshotRecords null where its source's holds
 * @param settingNames the full name of each setting that a rule gave, by its last part
 */
public record TableRule(
    TableMode mode,
    @Nullable String name,
    List<String> key,
    List<String> excludeColumns,
    List<String> includeColumns,
    List<TypedColumn> typedColumns,
    LetterCase letterCase,
    boolean copiesComments,
    boolean holdsOnSchemaChange,
    boolean dropsColumns,
    boolean shared,
    boolean acceptsOverflow,
    boolean live,
    boolean ignoresFormerFilter,
    @Nullable Duration applyInterval,
    @Nullable String applyGroup,
    @Nullable SnapshotRecords snapshotRecords,
    StorageSettings storage,
    Map<String, String> settingNames) {

  /**
   * A setting's name for messages: {@code table.customers.key} for {@code key}. Where no rule
   * matches the table, the rule's name reads {@code <rule>}.
   */
  public String settingName(String key) {
    String rule =
        SettingKey.blockOf(settingNames.getOrDefault("match", SettingKey.TABLE_MATCH.in("<rule>")));
    return settingNames.getOrDefault(key, "table." + rule + "." + key);
  }
}
