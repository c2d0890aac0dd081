package dev.firn.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Settings as a user would write them. */
public final class SettingsFixtures {
  public static final String SHOP = "source.shop.url = postgresql://firn@db.example.com/shop\n";

  private SettingsFixtures() {}

  public static Path write(Path dir, String text) throws IOException {
    return Files.writeString(Files.createTempFile(dir, "firn", ".properties"), text);
  }

  public static Settings load(Path dir, String text, Map<String, String> environment)
      throws IOException {
    return Settings.load(List.of(write(dir, text)), environment);
  }

  /** From {@code name=value} texts, beside one source. */
  static Settings with(String... lines) {
    Map<String, String> settings =
        new HashMap<>(Map.of("source.shop.url", "postgresql://firn@db.example.com/shop"));
    for (String line : lines) {
      String[] parts = line.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return Settings.of(settings);
  }
}
