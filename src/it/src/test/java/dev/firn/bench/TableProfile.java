package dev.firn.bench;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.IntStream;

/** A table's columns and their values, which follow from a seed alone. */
enum TableProfile {
  /** Ten columns, about 160 bytes as text. */
  NARROW(1),
  /** Thirty columns with 1 KB of JSON and 1 to 3 KB of text, about 3.5 KB in all. */
  WIDE(10),
  /** The ten columns and a megabyte of text. */
  HUGE(1),
  /** The ten columns without a key. For PostgreSQL only. */
  KEYLESS(1),
  /** The ten columns, a UUID as the key, two arrays, and JSON with escapes. For PostgreSQL only. */
  UUID_KEY(1);

  /** More than fit the heap. */
  private static final int HUGE_ROWS = 600;

  private static final int EXTRA_PAIRS = 9;
  private static final LocalDateTime START = LocalDateTime.of(2024, 1, 1, 0, 0);

  private final int divisor;

  TableProfile(int divisor) {
    this.divisor = divisor;
  }

  /** Larger rows are fewer. */
  int rows(int narrowRows) {
    return this == HUGE ? HUGE_ROWS : narrowRows / divisor;
  }

  String columns(boolean postgres) {
    String ten =
        "id bigint%s, customer int, reference varchar(32), name varchar(40), amount decimal(12,2), paid boolean, due date, changed_at %s, score double precision, note text"
            .formatted(
                this == KEYLESS || this == UUID_KEY ? "" : " PRIMARY KEY",
                postgres ? "timestamptz" : "datetime(6)");
    String body = postgres ? ", body text" : ", body mediumtext";
    return switch (this) {
      case NARROW, KEYLESS -> ten;
      case UUID_KEY -> ten + ", uid uuid PRIMARY KEY, tags text[], counts int[], attributes jsonb";
      case WIDE ->
          ten
              + IntStream.range(0, EXTRA_PAIRS)
                  .mapToObj(i -> ", label%d varchar(40), number%d int".formatted(i, i))
                  .collect(joining())
              + (postgres ? ", document jsonb" : ", document json")
              + body;
      case HUGE -> ten + body;
    };
  }

  /** Text that both databases take in quotes. Only {@link #UUID_KEY} has backslashes. */
  List<String> values(long id, SplittableRandom random) {
    List<String> values =
        new ArrayList<>(
            List.of(
                Long.toString(id),
                Integer.toString(random.nextInt(1_000_000)),
                hex(random) + hex(random),
                RandomProse.one(random) + " " + RandomProse.one(random),
                amount(random),
                random.nextBoolean() ? "1" : "0",
                START.toLocalDate().plusDays(random.nextInt(1000)).toString(),
                time(random),
                Double.toString(random.nextInt(1_000_000) / 1000.0),
                RandomProse.text(random, random.nextInt(15, 45))));
    if (this == WIDE) {
      for (int i = 0; i < EXTRA_PAIRS; i++) {
        values.add(RandomProse.text(random, 15));
        values.add(Integer.toString(random.nextInt(100_000)));
      }
      values.add(document(random));
      values.add(RandomProse.text(random, random.nextInt(1000, 3000)));
    } else if (this == HUGE) {
      values.add(RandomProse.text(random, 1 << 20));
    } else if (this == UUID_KEY) {
      values.add(new UUID(random.nextLong(), random.nextLong()).toString());
      values.add("{%s,\"%s\",NULL}".formatted(hex(random), RandomProse.text(random, 12)));
      values.add(
          random
              .ints(random.nextInt(6), 0, 10_000)
              .mapToObj(Integer::toString)
              .collect(joining(",", "{", "}")));
      values.add(
          "{\"title\": \"%s \\\"é\\\"\\n\", \"price\": %s, \"size\": {\"w\": %s, \"h\": null}}"
              .formatted(RandomProse.text(random, 30), amount(random), random.nextInt(500)));
    }
    return values;
  }

  static String amount(SplittableRandom random) {
    return BigDecimal.valueOf(random.nextInt(1_000_000), 2).toPlainString();
  }

  static String time(SplittableRandom random) {
    return START.plus(random.nextLong(30_000_000_000_000L), ChronoUnit.MICROS).toString();
  }

  private static String hex(SplittableRandom random) {
    return HexFormat.of().toHexDigits(random.nextLong());
  }

  private static String document(SplittableRandom random) {
    StringJoiner items = new StringJoiner(", ", "{\"items\": [", "]}");
    for (int i = 0; i < 8; i++) {
      items.add(
          "{\"sku\": \""
              + hex(random)
              + "\", \"title\": \""
              + RandomProse.text(random, 40)
              + "\", \"price\": "
              + amount(random)
              + ", \"quantity\": "
              + random.nextInt(1, 20)
              + "}");
    }
    return items.toString();
  }
}
