package dev.firn.snowflake.rows;

import dev.firn.snowflake.InvalidOptionException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What is done with the rows of an exchange. */
public enum RowOperation {
  INSERT,
  UPSERT,
  DELETE;

  static final String HEADER = "CamelSnowflakeOperation";

  /**
   * @param key the option that names the key's columns
   */
  public static RowOperation parse(String text, @Nullable String key) {
    if (!text.strip().matches("(?i)insert|upsert|delete")) {
      throw new InvalidOptionException(
          "operation",
          "The option operation and the header %s must be insert, upsert or delete."
              .formatted(HEADER));
    }
    RowOperation operation = valueOf(text.strip().toUpperCase(Locale.ROOT));
    if (operation != INSERT && JsonFields.named(key).isEmpty()) {
      throw new InvalidOptionException(
          "key", "An upsert or delete needs the option key. Name the columns that identify a row.");
    }
    return operation;
  }
}
