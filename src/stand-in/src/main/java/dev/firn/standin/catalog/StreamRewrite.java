package dev.firn.standin.catalog;

/** Recorded on a stream that is not append-only, once a row of its table is updated or deleted. */
public record StreamRewrite(long atMillis) {
  public static final MetadataTopic<StreamRewrite> TOPIC =
      new MetadataTopic<>("rewrite", StreamRewrite.class);
}
