package dev.firn.snowflake;

import java.util.Comparator;
import java.util.UUID;

/** One writer's time as the owner of a channel's folder. A later turn ends every earlier one. */
record Turn(long number, String writer) implements Comparable<Turn> {
  static final String FORM = "\\d{1,18}-\\p{XDigit}{16}";

  static Turn after(long number) {
    return new Turn(number + 1, Slugs.digest(UUID.randomUUID().toString()));
  }

  static Turn parse(String text) {
    int hyphen = text.indexOf('-');
    return new Turn(Long.parseLong(text.substring(0, hyphen)), text.substring(hyphen + 1));
  }

  @Override
  public int compareTo(Turn other) {
    return Comparator.comparingLong(Turn::number).thenComparing(Turn::writer).compare(this, other);
  }

  @Override
  public String toString() {
    return number + "-" + writer;
  }
}
