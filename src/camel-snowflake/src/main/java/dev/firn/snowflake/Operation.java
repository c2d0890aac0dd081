package dev.firn.snowflake;

import java.util.Arrays;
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
    Operation operation =
        Arrays.stream(values())
            .filter(each -> each.name().equalsIgnoreCase(text.strip()))
            .findFirst()
            .orElseThrow(
                () ->
                    new InvalidOptionException(
                        "operation",
                        "The option operation and the header %s must be insert, upsert or delete."
                            .formatted(HEADER)));
    if (operation != INSERT && Fields.named(key).isEmpty()) {
      throw new InvalidOptionException(
          "key", "An upsert or delete needs the option key. Name the columns that identify a row.");
    }
    return operation;
  }
}
