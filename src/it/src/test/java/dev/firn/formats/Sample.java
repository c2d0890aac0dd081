package dev.firn.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Stream;

/** All that one release had stored of a pipeline that was stopped midway; see docs/formats.md. */
public record Sample(Path dir) {

  static final Path ROOT = Path.of("src/it/src/test/resources/formats");

  public static List<Sample> all() throws IOException {
    return list(ROOT).stream().map(Sample::new).toList();
  }

  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  /** The pipeline's, which keeps the releases' samples apart on a shared broker. */
  String name() {
    return "v" + toString().replaceAll("\\W", "_");
  }

  /** Those of one process, but for where the servers are. */
  Map<String, String> settings(String process) throws IOException {
    Properties read = new Properties();
    try (Reader reader = Files.newBufferedReader(settingsFile(process))) {
      read.load(reader);
    }
    Map<String, String> settings = new TreeMap<>();
    read.stringPropertyNames().forEach(key -> settings.put(key, read.getProperty(key)));
    return settings;
  }

  Path settingsFile(String process) {
    return dir.resolve("settings/" + process + ".properties");
  }

  Path routes() {
    return dir.resolve("settings/steps.yaml");
  }

  Path warehouse() {
    return dir.resolve("warehouse");
  }

  List<TopicFile> topics() throws IOException {
    return list(dir.resolve("topics")).stream().map(TopicFile::read).toList();
  }

  TopicFile state(String source) {
    return TopicFile.read(dir.resolve("topics/" + name() + "." + source + "-state.jsonl"));
  }

  /** A source's notes, as capture hands them to it. */
  public Map<String, String> notes(String source) {
    Map<String, String> notes = new TreeMap<>();
    state(source).records().stream()
        .filter(record -> record.key().startsWith("note/"))
        .forEach(record -> notes.put(record.key().substring(5), record.value().asText()));
    return notes;
  }

  /** Fails if a stored field was lost or changed on its way through the code. More may be added. */
  public static void assertKept(String place, String stored, String rewritten) {
    assertKept(place, TopicFile.parse(stored), TopicFile.parse(rewritten));
  }

  private static void assertKept(String place, JsonNode stored, JsonNode rewritten) {
    if (stored.isObject() && rewritten.isObject()) {
      stored
          .properties()
          .forEach(
              field ->
                  assertKept(
                      place + "." + field.getKey(),
                      field.getValue(),
                      rewritten.path(field.getKey())));
    } else if (stored.isArray() && rewritten.isArray() && stored.size() == rewritten.size()) {
      for (int i = 0; i < stored.size(); i++) {
        assertKept(place + "[" + i + "]", stored.get(i), rewritten.get(i));
      }
    } else {
      assertThat(rewritten.toString()).as(place).isEqualTo(stored.toString());
    }
  }

  @Override
  public String toString() {
    return dir.getFileName().toString();
  }
}
