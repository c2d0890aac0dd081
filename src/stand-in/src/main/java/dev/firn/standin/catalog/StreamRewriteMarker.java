package dev.firn.standin.catalog;

/** Noted on a stream that is not append-only, once a row of its table is updated or deleted. */
public record StreamRewriteMarker(long atMillis) {
  public static final String TOPIC = "rewrite";
}
