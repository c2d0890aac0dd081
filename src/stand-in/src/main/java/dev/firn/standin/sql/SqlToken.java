package dev.firn.standin.sql;

/** One token, with its value (a word upper-cased, quotes resolved) and its place in the text. */
record SqlToken(Kind kind, String value, int start, int end) {
  enum Kind {
    WORD,
    QUOTED,
    STRING,
    HEX,
    NUMBER,
    SYMBOL,
    STAGE,
    END
  }

  boolean is(String keywordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && value.equals(keywordOrSymbol);
  }
}
