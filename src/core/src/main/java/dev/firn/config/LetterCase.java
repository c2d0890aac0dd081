package dev.firn.config;

import java.util.Locale;
import java.util.regex.Pattern;

/** How a source's names are spelt in the warehouse. */
public enum LetterCase {
  UPPER,
  SOURCE,
  SNAKE;

  /** Digits belong to the word before them, and an acronym is one word, with its plural's s. */
  private static final Pattern BETWEEN_WORDS =
      Pattern.compile(
          """
          [^\\p{L}\\p{M}\\p{N}_$]+                        # order date
          | (?<=\\p{Ll})(?=\\p{Lu})                       # authorId
          | (?<=\\p{N})(?=\\p{Lu}\\p{Ll})                 # s3Bucket
          | (?<=\\p{Ll}\\p{N}{1,9})(?=\\p{Lu}{2})         # address1ID
          | (?<=\\p{Lu})(?=\\p{Lu}(?!s(?!\\p{Ll}))\\p{Ll}) # HTTPServer, but not userIDs
          """,
          Pattern.COMMENTS);

  public String spell(String name) {
    return switch (this) {
      case SOURCE -> name;
      case UPPER -> name.toUpperCase(Locale.ROOT);
      case SNAKE -> UPPER.spell(BETWEEN_WORDS.matcher(name).replaceAll("_"));
    };
  }
}
