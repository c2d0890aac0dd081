package dev.firn.snowflake;

/**
 * Makes an {@link InvalidOptionException} for the subpackages, so that its constructor stays out of
 * the API.
 *
 * <p>Not public API.
 */
public final class InvalidOptions {
  private InvalidOptions() {}

  public static InvalidOptionException of(String option, String message) {
    return new InvalidOptionException(option, message);
  }
}
