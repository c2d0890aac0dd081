package dev.firn.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Made-up prose, which compresses about as well as the real thing. */
final class RandomProse {
  private static final String LETTERS = "eeeeetttaaaooiiinnsshhrrddllcumwfgypbvk";
  private static final List<String> VOCABULARY = vocabulary();

  private RandomProse() {}

  /** Common words come far more often than rare ones. */
  static String one(SplittableRandom random) {
    return VOCABULARY.get((int) Math.pow(VOCABULARY.size(), random.nextDouble()) - 1);
  }

  static String text(SplittableRandom random, int length) {
    StringBuilder text = new StringBuilder(one(random));
    while (text.length() < length) {
      text.append(' ').append(one(random));
    }
    return text.toString();
  }

  private static List<String> vocabulary() {
    SplittableRandom random = new SplittableRandom(1);
    List<String> words = new ArrayList<>();
    while (words.size() < 30_000) {
      StringBuilder word = new StringBuilder();
      random
          .ints(random.nextInt(2, 10), 0, LETTERS.length())
          .forEach(i -> word.append(LETTERS.charAt(i)));
      words.add(word.toString());
    }
    return List.copyOf(words);
  }
}
