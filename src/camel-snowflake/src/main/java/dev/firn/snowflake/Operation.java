package dev.firn.snowflake;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What is done with the rows of an exchange. */
enum Operation {
  INSERT,
  UPSERT,
  DELETE;

  static final String HEADER = "CamelSnowflakeOperation";

  /**
   * @param key the option that names the key's columns
   */
  static Operation parse(String text, @Nullable String key) {
    if (!text.strip().matches("(?i)insert|upsert|delete")) {
      throw new InvalidOptionException(
          "operation",
          "The option operation and the header %s must be insert, upsert or delete."
              .formatted(HEADER));
    }
    Operation operation = valueOf(text.strip().toUpperCase(Locale.ROOT));
    if (operation != INSERT && Fields.named(key).isEmpty()) {
      throw new InvalidOptionException(
          "key", "An upsert or delete needs the option key. Name the columns that identify a row.");
    }
    return operation;
  }
}
