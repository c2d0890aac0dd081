package dev.firn.change;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Map;

/** Stands in a row for a value that could not be carried, so that it never passes for a null. */
public record MissingValue(String reason) {
  /** The one field of the JSON object that stands for it. */
  public static final String FIELD = "firn.missing";

  private static final String PREFIX = "firn: ";
  private static final String TOO_LARGE = " characters is too large for ";

  public static MissingValue tooLarge(long characters, String where) {
    return new MissingValue("a value of " + characters + TOO_LARGE + where);
  }

  /** The reverse of {@link #text}. */
  public static MissingValue ofText(String overflow) {
    return new MissingValue(overflow.substring(PREFIX.length()));
  }

  @JsonValue
  Map<String, String> json() {
    return Map.of(FIELD, reason);
  }

  /** Whether it is past a stated limit, as opposed to lost. */
  public boolean isTooLarge() {
    return reason.contains(TOO_LARGE);
  }

  /** What {@code _FIRN_OVERFLOW} shows in the value's place. */
  public String text() {
    return PREFIX + reason;
  }

  /** Whether an overflow's text stands for a value, instead of being one. */
  public static boolean isText(String overflow) {
    return overflow.startsWith(PREFIX);
  }
}
