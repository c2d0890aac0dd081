package dev.firn.change;

/** The words with which Firn refuses what a later release has stored, rather than misread it. */
public final class NewerFormat {

  private static final String REFUSAL =
      "%s in format %s, and this release of Firn reads up to %s. Run the newer release that wrote %s.";

  private NewerFormat() {}

  /** Of one file, table or position, whose name begins the sentence. */
  public static String refusal(Object stored, Object found, Object known) {
    return REFUSAL.formatted(stored + " is", found, known, "it");
  }

  public static String refusalOfRecords(String topic, long found, long known) {
    return REFUSAL.formatted("Topic " + topic + " has records", found, known, "them");
  }
}
