package dev.firn.rawtopic.table;

import dev.firn.config.TopicSettings;
import dev.firn.snowflake.sql.Sql;
import java.util.Locale;

/** Names a topic's table as Snowflake's connector does. */
public final class ConnectorTableNames {
  private static final String TOPIC = "{topic}";

  private ConnectorTableNames() {}

  /** The name as SQL spells it, without the parts that the setting leaves out. */
  public static String of(TopicSettings block, String topic) {
    return block
        .table()
        .replace('"' + TOPIC + '"', Sql.name(topic))
        .replace(TOPIC, asTheConnector(topic));
  }

  /** A name that is no plain identifier is made one, and gets its hash so as to stay distinct. */
  public static String asTheConnector(String name) {
    if (name.matches("[_a-zA-Z][_$a-zA-Z0-9]+")) {
      return name.toUpperCase(Locale.ROOT);
    }
    String plain = name.replaceAll("[^_$a-zA-Z0-9]", "_");
    String start = name.matches("(?s)[_a-zA-Z].*") ? "" : "_";
    return (start + plain + "_" + Math.abs((long) name.hashCode())).toUpperCase(Locale.ROOT);
  }
}
