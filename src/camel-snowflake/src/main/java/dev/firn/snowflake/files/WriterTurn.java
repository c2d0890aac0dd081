package dev.firn.snowflake.files;

import java.util.Comparator;
import java.util.UUID;

/** One writer's time as the owner of a channel's folder. A later turn ends every earlier one. */
record WriterTurn(long number, String writer) implements Comparable<WriterTurn> {
  static final String FORM = "\\d{1,18}-\\p{XDigit}{16}";

  static WriterTurn after(long number) {
    return new WriterTurn(number + 1, SafeNames.digest(UUID.randomUUID().toString()));
  }

  static WriterTurn parse(String text) {
    int hyphen = text.indexOf('-');
    return new WriterTurn(Long.parseLong(text.substring(0, hyphen)), text.substring(hyphen + 1));
  }

  @Override
  public int compareTo(WriterTurn other) {
    return Comparator.comparingLong(WriterTurn::number)
        .thenComparing(WriterTurn::writer)
        .compare(this, other);
  }

  @Override
  public String toString() {
    return number + "-" + writer;
  }
}
