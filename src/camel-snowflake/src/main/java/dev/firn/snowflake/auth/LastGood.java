package dev.firn.snowflake.auth;

import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.InvalidOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a secret at each use. While that fails, as with half a file, the last one serves. */
final class LastGood<T> implements Supplier<T> {
  private static final Logger LOG = LoggerFactory.getLogger(LastGood.class);
  private static final String FILE = "file:";

  private final Supplier<T> reader;
  private volatile T last;
  private volatile boolean failing;

  /** The first reading must succeed. */
  LastGood(Supplier<T> reader) {
    this.reader = reader;
    this.last = reader.get();
  }

  /** An option that is the secret itself, or {@code file:} and a path. */
  static String textOf(String option, @Nullable String given) {
    String text = Objects.toString(given, "");
    try {
      text =
          text.startsWith(FILE) ? Files.readString(Path.of(text.substring(FILE.length()))) : text;
    } catch (IOException | InvalidPathException e) {
      throw InvalidOptions.of(
          option,
          "The %s %s cannot be read. Check its path and permissions.".formatted(option, text));
    }
    if (text.isBlank()) {
      throw InvalidOptions.of(option, "The Snowflake " + option + " is missing. Set it.");
    }
    return text.strip();
  }

  @Override
  public T get() {
    try {
      last = reader.get();
      failing = false;
    } catch (InvalidOptionException e) {
      if (!failing) {
        LOG.warn("Logins go on with the secret that was read last: {}", e.getMessage());
      }
      failing = true;
    }
    return last;
  }
}
