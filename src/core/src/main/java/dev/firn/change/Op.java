package dev.firn.change;

/** What happened to a row or table, with Debezium's letter for it. */
public enum Op {
  CREATE("c"),
  UPDATE("u"),
  DELETE("d"),
  /** A snapshot read the row. */
  READ("r"),
  TRUNCATE("t"),
  /** A {@link BulkChange}. Debezium has no such operation, so {@link #of} does not know it. */
  BULK("b");

  private final String letter;

  Op(String letter) {
    this.letter = letter;
  }

  public String letter() {
    return letter;
  }

  public static Op of(String letter) {
    return switch (letter) {
      case "c" -> CREATE;
      case "u" -> UPDATE;
      case "d" -> DELETE;
      case "r" -> READ;
      case "t" -> TRUNCATE;
      default -> throw new IllegalArgumentException("the operation is none of c, u, d, r and t");
    };
  }
}
