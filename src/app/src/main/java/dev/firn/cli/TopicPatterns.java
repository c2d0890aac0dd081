package dev.firn.cli;

import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NamePattern;
import dev.firn.rawtopic.RawTopicAdmin;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** A command's arguments as they apply to raw topics. None stand for every topic. */
record TopicPatterns(List<String> given) {

  /** Whether they take a topic, or one record of it given as {@code topic/partition/offset}. */
  boolean match(RawTopicAdmin block, String name) {
    return given.isEmpty() || given.stream().anyMatch(pattern -> matches(pattern, block, name));
  }

  /** Those that match none of these names. */
  List<String> unmatched(RawTopicAdmin block, Collection<String> names) {
    return given.stream()
        .filter(pattern -> names.stream().noneMatch(name -> matches(pattern, block, name)))
        .toList();
  }

  /** The block's topics that they take. */
  List<String> topicsOf(RawTopicAdmin block) {
    return block.topics().keySet().stream().filter(topic -> match(block, topic)).toList();
  }

  void requireMatches(List<RawTopicAdmin> blocks) {
    List<String> left = new ArrayList<>(given);
    blocks.forEach(block -> left.retainAll(unmatched(block, block.topics().keySet())));
    if (!left.isEmpty()) {
      throw new SettingsException(
          "No raw topic matches %s. `firn status` lists the topics.".formatted(left.get(0)));
    }
  }

  private static boolean matches(String text, RawTopicAdmin block, String name) {
    NamePattern pattern = NamePattern.of(text.strip());
    return Stream.of(name, name.split("/", 2)[0])
        .anyMatch(each -> pattern.matches(each) || pattern.matches(block.name() + "." + each));
  }
}
