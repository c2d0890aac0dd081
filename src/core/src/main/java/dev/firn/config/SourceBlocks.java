package dev.firn.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Reads and checks the {@code source.*} blocks. */
final class SourceBlocks {
  /** PostgreSQL's limit, past which it would cut a name short. */
  private static final int LONGEST_NAME = 63;

  private final Values values;
  private final String pipeline;
  private final String defaultTableName;

  SourceBlocks(Values values, String pipeline) {
    this.values = values;
    this.pipeline = pipeline;
    this.defaultTableName = tableName(values.get(Key.SNOWFLAKE_TABLE_NAME));
  }

  List<SourceSettings> read() {
    List<SourceSettings> sources = new ArrayList<>();
    Map<String, String> byPlainName = new HashMap<>();
    Map<String, String> bySlot = new HashMap<>();
    for (String name : values.blocks("source")) {
      SourceSettings source = source(name);
      String twin = byPlainName.put(name.replace('-', '_'), name);
      if (twin != null) {
        throw new SettingsException(
            "source.%s and source.%s differ only in - and _, so their slots would have one name. Rename one."
                .formatted(twin, name));
      }
      twin = bySlot.put(source.host() + ":" + source.port() + "/" + source.slot(), name);
      if (twin != null) {
        throw new SettingsException(
            "source.%s and source.%s would both read slot %s. Change source.%s.slot."
                .formatted(twin, name, source.slot(), name));
      }
      sources.add(source);
    }
    return List.copyOf(sources);
  }

  private SourceSettings source(String name) {
    Value address = values.require(Key.SOURCE_URL, name, SourceUrl.FORMS);
    if (!name.matches("[a-z0-9_-]{1,30}")) {
      throw address.error(
          "names its source \"%s\". Use up to 30 lower-case letters, digits, _ and -."
              .formatted(name));
    }
    SourceUrl url = SourceUrl.parse(address);
    if (url.engine() == Engine.POSTGRES && url.database() == null) {
      throw address.error("names no database. Add it, as in postgresql://user@host:5432/database.");
    }
    String user =
        text(Key.SOURCE_USER, name)
            .or(() -> Optional.ofNullable(url.user()))
            .orElseThrow(
                () ->
                    address.error(
                        "names no user. Put user@ before the host, or set %s."
                            .formatted(Key.SOURCE_USER.in(name))));
    String ownName = (pipeline + "_" + name).replace('-', '_');
    return new SourceSettings(
        name,
        url.engine(),
        url.host(),
        url.port(),
        url.database(),
        user,
        text(Key.SOURCE_PASSWORD, name).orElse(Objects.requireNonNullElse(url.password(), "")),
        url.parameters(),
        patterns(values.get(Key.SOURCE_TABLES, name)),
        values.find(Key.SOURCE_EXCLUDE_TABLES, name).map(SourceBlocks::patterns).orElse(List.of()),
        values.get(Key.SOURCE_SNAPSHOT, name).oneOf("initial", "never").equals("initial"),
        values.under("source." + name + ".debezium."),
        values
            .find(Key.SOURCE_TABLE_NAME, name)
            .map(SourceBlocks::tableName)
            .orElse(defaultTableName),
        values.find(Key.SOURCE_PUBLICATION, name).map(SourceBlocks::postgresName).orElse(ownName),
        values.find(Key.SOURCE_SLOT, name).map(SourceBlocks::postgresName).orElse(ownName),
        values.get(Key.SOURCE_REFRESH_INTERVAL, name).positiveDuration(),
        values.find(Key.SOURCE_BARE_NUMERIC, name).map(SourceBlocks::numeric).orElse(null),
        values.get(Key.SOURCE_TEXT_DECIMALS, name).oneOf("keep", "replace").equals("replace"),
        values.get(Key.SOURCE_BINLOG_FILTERS, name).oneOf("refuse", "accept").equals("accept"),
        values.get(Key.SOURCE_SNAPSHOT_RATE, name).integer(0, Integer.MAX_VALUE),
        values.get(Key.SOURCE_ON_GAP, name).oneOf("stop", "snapshot").equals("snapshot"),
        values.find(Key.SOURCE_VERIFY_INTERVAL, name).map(Value::positiveDuration).orElse(null));
  }

  private Optional<String> text(Key key, String block) {
    return values.find(key, block).map(Value::text);
  }

  private static List<NamePattern> patterns(Value value) {
    List<String> items = value.list();
    if (items.isEmpty() || items.stream().anyMatch(i -> !i.contains(".") && !i.startsWith("*"))) {
      throw value.mustBe("patterns of schema.table (MySQL: database.table), such as public.*");
    }
    return items.stream().map(NamePattern::of).toList();
  }

  private static String tableName(Value value) {
    String template = value.text();
    if (!template.contains("{table}")
        || template.replaceAll("\\{(source|schema|table)}", "").matches(".*[{}].*")) {
      throw value.mustBe("a name with {table}, and {schema} or {source} if you like");
    }
    return template;
  }

  private static String postgresName(Value value) {
    return value.matching(
        "[a-z0-9_]{1," + LONGEST_NAME + "}",
        "up to " + LONGEST_NAME + " lower-case letters, digits and _");
  }

  private static Numeric numeric(Value value) {
    if (value.text().equalsIgnoreCase("text")) {
      return Numeric.TEXT;
    }
    String expected =
        "text, or a precision up to 38 and a scale up to 37 and no greater, such as 38,9";
    String[] parts = value.matching("[0-9]{1,2} *, *[0-9]{1,2}", expected).split(" *, *", -1);
    int precision = Integer.parseInt(parts[0]);
    int scale = Integer.parseInt(parts[1]);
    if (precision < 1 || precision > 38 || scale > Math.min(precision, 37)) {
      throw value.mustBe(expected);
    }
    return new Numeric(precision, scale);
  }
}
