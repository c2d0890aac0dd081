package dev.firn.config.syntax;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that a misspelt one was meant to be. */
public final class SpellingSuggestions {
  /** The most edits by which a name counts as a slip of the keyboard. */
  public static final int NEAR_MISS = 2;

  private SpellingSuggestions() {}

  /** The closest candidate, if it is so close that the name is probably a typing mistake. */
  public static Optional<String> nearMiss(String name, Collection<String> candidates) {
    return nearest(name, candidates).filter(candidate -> distance(name, candidate) <= NEAR_MISS);
  }

  /** The first of the closest candidates; empty if there are none. */
  public static Optional<String> nearest(String name, Collection<String> candidates) {
    return candidates.stream().min(Comparator.comparingInt(candidate -> distance(name, candidate)));
  }

  /** Levenshtein's distance, ignoring letter case and the kind of separator. */
  public static int distance(String first, String second) {
    String from = first.toLowerCase(Locale.ROOT).replaceAll("[-_]", ".");
    String to = second.toLowerCase(Locale.ROOT).replaceAll("[-_]", ".");
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, column -> column);
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
