package dev.firn.snowflake.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.sql.QualifiedName;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;

/** Names that are safe in paths and identifiers, whatever they stand for. */
final class SafeNames {
  private static final int LONGEST_STEM = 100;

  private SafeNames() {}

  static String of(String name) {
    return stem(name) + "_" + digest(name);
  }

  /** A table's folder on a stage that tables of any schema may share. */
  static String of(QualifiedName table) {
    return stem(table.name()) + "_" + digest(table.toString());
  }

  /** Readable, but the same for names that differ only in what it leaves out. */
  static String stem(String name) {
    String stem = name.replaceAll("[^A-Za-z0-9_]", "_").toUpperCase(Locale.ROOT);
    return stem.substring(0, Math.min(stem.length(), LONGEST_STEM));
  }

  static String digest(String text) {
    long bits = UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).getLeastSignificantBits();
    return HexFormat.of().withUpperCase().toHexDigits(bits);
  }
}
