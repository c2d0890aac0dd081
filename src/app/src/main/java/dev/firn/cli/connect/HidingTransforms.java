package dev.firn.cli.connect;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds a connector's transforms and queries that may keep values or rows from being copied. */
final class HidingTransforms {
  /** Those that only move, rename or add. Any other, such as one of the user's own, may hide. */
  private static final String HARMLESS =
      "(.*\\.)?((ExtractNewRecordState|ExtractChangedRecordState|\\w*Router|PartitionRouting|Time\\w+Converter|Insert(Field|Header)|ValueToKey|Cast|Flatten|HoistField|SetSchemaMetadata|Header(From|ToValue)|TombstoneHandler)(\\$\\w+)?|ExtractField\\$Key)";

  private HidingTransforms() {}

  /** Returns whether there are any. The caller must then keep Firn from starting unattended. */
  static boolean note(ConnectConfigFile connector) {
    List<String> hiding =
        new ArrayList<>(connector.unconsumed("snapshot\\.select\\.statement\\.overrides"));
    for (String typeKey : connector.unconsumed("transforms\\.[^.]+\\.type")) {
      String transform = typeKey.substring(0, typeKey.lastIndexOf('.'));
      String type = connector.peek(typeKey);
      boolean onlyRenames =
          type.contains("ReplaceField")
              && connector
                  .unconsumed(Pattern.quote(transform) + "\\.(include|exclude|whitelist|blacklist)")
                  .isEmpty();
      if (!onlyRenames && !type.matches(HARMLESS)) {
        hiding.add(transform);
      }
    }
    if (!hiding.isEmpty()) {
      connector.note(
          String.join(", ", hiding),
          "this may hide values or rows that Firn would copy. Do the same with table rules or steps before you fill in the placeholder.");
    }
    return !hiding.isEmpty();
  }
}
