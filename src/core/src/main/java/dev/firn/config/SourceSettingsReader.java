package dev.firn.config;

import dev.firn.config.login.SourceLogin;
import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NamePattern;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads and checks the {@code source.*} blocks. */
record SourceSettingsReader(SettingValues values, String pipeline) {
  List<SourceSettings> read() {
    String defaultTableName = tableName(values.get(SettingKey.SNOWFLAKE_TABLE_NAME));
    List<SourceSettings> sources = new ArrayList<>();
    Map<String, String> byPlainName = new HashMap<>();
    Map<String, String> bySlot = new HashMap<>();
    for (SettingValues block : values.blocks("source")) {
      String name = block.name();
      SourceSettings source = source(block, defaultTableName);
      String other = byPlainName.put(name.replace('-', '_'), name);
      if (other != null) {
        throw new SettingsException(
            "source.%s and source.%s differ only in - and _, so their slots would have one name. Rename one."
                .formatted(other, name));
      }
      for (ServerAddress host : source.hosts()) {
        other = bySlot.put(host + "/" + source.slot(), name);
        if (other != null) {
          throw new SettingsException(
              "source.%s and source.%s would both read slot %s. Change source.%s.slot."
                  .formatted(other, name, source.slot(), name));
        }
      }
      DebeziumOptions.requireHonoured(source, values);
      sources.add(source);
    }
    return List.copyOf(sources);
  }

  private SourceSettings source(SettingValues block, String defaultTableName) {
    String name = block.name();
    SettingValue address =
        block.requireBlock(SettingKey.SOURCE_URL, "source", EngineDescriptor.exampleUrls());
    SourceUrl url = SourceUrl.parse(address);
    if (url.engine().defaultSchema().isPresent() && url.database() == null) {
      throw address.error("names no database. Add it, as in " + url.engine().exampleUrl() + ".");
    }
    String user = block.find(SettingKey.SOURCE_USER).map(SettingValue::text).orElse(url.user());
    if (user == null) {
      throw address.error(
          "names no user. Put user@ before the host, or set "
              + SettingKey.SOURCE_USER.in(name)
              + ".");
    }
    SourceLogin login = login(block, address, SettingKey.SOURCE_PASSWORD, null);
    if (block.is(SettingKey.SOURCE_STREAM_FROM, "replica")) {
      if (!url.engine().streamsBesidePrimary()) {
        throw block
            .get(SettingKey.SOURCE_STREAM_FROM)
            .error(
                "is not for %s. To stream from a replica, name it in the source's URL."
                    .formatted(url.engine().displayName()));
      }
      block.require(SettingKey.SOURCE_REPLICA_URL, "the standby's URL");
    }
    SourceSettings replica = null;
    if (block
        .find(SettingKey.SOURCE_REPLICA_URL)
        .or(() -> block.find(SettingKey.SOURCE_REPLICA_PASSWORD))
        .isPresent()) {
      SettingValue other = block.require(SettingKey.SOURCE_REPLICA_URL, "the replica's URL");
      SourceUrl at = url.replicaIn(other);
      SourceLogin own = login(block, other, SettingKey.SOURCE_REPLICA_PASSWORD, login);
      replica =
          source(block, defaultTableName, at, Objects.toString(at.user(), user), own, null, true);
    }
    return source(block, defaultTableName, url, user, login, replica, false);
  }

  private SourceSettings source(
      SettingValues block,
      String defaultTableName,
      SourceUrl url,
      String user,
      SourceLogin login,
      @Nullable SourceSettings replica,
      boolean isReplica) {
    String name = block.name();
    String ownName = (pipeline + "_" + name).replace('-', '_');
    return new SourceSettings(
        name,
        url.engine(),
        url.host(),
        url.port(),
        url.hosts(),
        url.database(),
        user,
        login,
        url.parameters(),
        patterns(block.get(SettingKey.SOURCE_TABLES)),
        block.parse(SettingKey.SOURCE_EXCLUDE_TABLES, this::patterns, List.of()),
        block.is(SettingKey.SOURCE_SNAPSHOT, "initial"),
        values.under("source." + name + ".debezium."),
        block.parse(SettingKey.SOURCE_TABLE_NAME, this::tableName, defaultTableName),
        block.parse(SettingKey.SOURCE_PUBLICATION, this::identifier, ownName),
        block.parse(SettingKey.SOURCE_SLOT, this::identifier, ownName),
        block.get(SettingKey.SOURCE_REFRESH_INTERVAL).positiveDuration(),
        block.parse(SettingKey.SOURCE_BARE_NUMERIC, this::numeric),
        block.is(SettingKey.SOURCE_TEXT_DECIMALS, "replace"),
        block.is(SettingKey.SOURCE_BINLOG_FILTERS, "accept"),
        SnapshotSettings.read(block, values),
        block.is(SettingKey.SOURCE_ON_GAP, "snapshot"),
        block.parse(SettingKey.SOURCE_VERIFY_INTERVAL, SettingValue::positiveDuration),
        replica,
        isReplica,
        block.is(SettingKey.SOURCE_STREAM_FROM, "replica"));
  }

  private SourceLogin login(
      SettingValues block, SettingValue address, SettingKey key, @Nullable SourceLogin otherwise) {
    Secret password = block.secret(key);
    if (password == null && SourceUrl.parse(address).password() != null) {
      password =
          block.secret(address, url -> Objects.toString(SourceUrl.parse(url).password(), ""));
    }
    return password == null && otherwise != null ? otherwise : SourceLogin.read(block, password);
  }

  private List<NamePattern> patterns(SettingValue value) {
    return value.patterns(
        item -> item.contains(".") || item.startsWith("*"),
        "patterns of schema.table (without schemas: database.table), such as public.*");
  }

  private String tableName(SettingValue value) {
    String template = value.text();
    if (!template.contains("{table}")
        || template.replaceAll("\\{(source|schema|table)}", "").matches(".*[{}].*")) {
      throw value.mustBe("a name with {table}, and {schema} or {source} if you like");
    }
    return template;
  }

  /** A server would cut a longer name short. */
  private String identifier(SettingValue value) {
    return value.matching("[a-z0-9_]{1,63}", "up to 63 lower-case letters, digits and _");
  }

  private DecimalType numeric(SettingValue value) {
    if (value.text().equalsIgnoreCase("text")) {
      return DecimalType.TEXT;
    }
    String expected =
        "text, or a precision up to 38 and a scale up to 37 and no greater, such as 38,9";
    String[] parts = value.matching("[0-9]{1,2} *, *[0-9]{1,2}", expected).split(" *, *", -1);
    int precision = Integer.parseInt(parts[0]);
    int scale = Integer.parseInt(parts[1]);
    if (precision < 1 || precision > 38 || scale > Math.min(precision, 37)) {
      throw value.mustBe(expected);
    }
    return new DecimalType(precision, scale);
  }
}
