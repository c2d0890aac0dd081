package dev.firn.snowflake.rows;

import dev.firn.snowflake.InvalidOptions;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What is done with the rows of an exchange. */
public enum RowOperation {
  INSERT,
  UPSERT,
  DELETE;

  static final String HEADER = "CamelSnowflakeOperation";

  /**
   * Reads the option or the header.
   *
   * @param key the option that names the key's columns
   */
  public static RowOperation parse(String text, @Nullable String key) {
    if (!text.strip().matches("(?i)insert|upsert|delete")) {
      throw InvalidOptions.of(
          "operation",
          "The option operation and the header %s must be insert, upsert or delete."
              .formatted(HEADER));
    }
    RowOperation operation = valueOf(text.strip().toUpperCase(Locale.ROOT));
    if (operation != INSERT && JsonFields.named(key).isEmpty()) {
      throw InvalidOptions.of(
          "key", "An upsert or delete needs the option key. Name the columns that identify a row.");
    }
    return operation;
  }
}
