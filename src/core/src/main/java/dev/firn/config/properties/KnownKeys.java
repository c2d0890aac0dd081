package dev.firn.config.properties;

import dev.firn.config.syntax.SpellingSuggestions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

/** Refuses a setting that nothing would read, and suggests the one that was probably meant. */
public final class KnownKeys {

  private KnownKeys() {}

  public static boolean isKnown(String name) {
    String block = SettingKey.blockOf(name);
    return name.startsWith("source." + block + ".debezium.")
        || Arrays.stream(SettingKey.values()).anyMatch(key -> key.in(block).equals(name));
  }

  /** The Kafka clients' settings, under the names that they have in Firn. */
  static SortedSet<String> kafkaClients() {
    return Stream.of(
            ProducerConfig.configNames(),
            ConsumerConfig.configNames(),
            AdminClientConfig.configNames())
        .flatMap(Set::stream)
        .map(name -> "kafka." + name)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Whether the name is so unlike Firn's own that it may be meant for a user's route. */
  static boolean mayBeUserKey(String name) {
    String area = name.split("\\.", 2)[0];
    return Arrays.stream(SettingKey.values())
            // Users' own keys may well begin with route or kamelet.
            .filter(key -> key != SettingKey.ROUTES_DIR && key != SettingKey.KAMELETS_DIR)
            .allMatch(
                key -> SpellingSuggestions.distance(area, key.pattern().split("\\.", 2)[0]) > 1)
        && SpellingSuggestions.distance(name, nearest(name, candidates(name, Set.of())))
            > SpellingSuggestions.NEAR_MISS;
  }

  static void check(SettingValue value, Set<String> alsoAllowed) {
    String name = value.name();
    if (isKnown(name) || name.startsWith("camel.") || alsoAllowed.contains(name)) {
      return;
    }

    if (name.equals("kafka.bootstrap.servers")) {
      throw value.standaloneError("is not a setting. Did you mean kafka.brokers?");
    }
    List<String> candidates = candidates(name, alsoAllowed);
    if (name.startsWith("kafka.") && !name.startsWith("kafka.topic.")) {
      // Plug-ins of the clients have settings of their own, so only a near miss is wrong.
      SortedSet<String> clients = kafkaClients();
      candidates.addAll(clients);
      if (clients.contains(name)
          || SpellingSuggestions.distance(name, nearest(name, candidates))
              > SpellingSuggestions.NEAR_MISS) {
        return;
      }
    }
    throw value.standaloneError(
        "is not a setting. Did you mean "
            + nearest(name, candidates)
            + (mayBeUserKey(name)
                ? "? If a route of yours refers to it, name its folder in routes.dir or --routes."
                : "?"));
  }

  private static List<String> candidates(String name, Set<String> alsoAllowed) {
    // In source.url the block's name is what is missing.
    String block = name.matches(".*\\..*\\..*") ? SettingKey.blockOf(name) : "x";
    List<String> candidates = new ArrayList<>();
    Arrays.stream(SettingKey.values()).forEach(key -> candidates.add(key.in(block)));
    String[] parts = name.split("\\.", 4);
    if (parts.length == 4) {
      candidates.add("source." + block + ".debezium." + parts[3]);
    }
    candidates.addAll(new TreeSet<>(alsoAllowed));
    return candidates;
  }

  private static String nearest(String name, Collection<String> candidates) {
    return SpellingSuggestions.nearest(name, candidates).orElseThrow();
  }
}
