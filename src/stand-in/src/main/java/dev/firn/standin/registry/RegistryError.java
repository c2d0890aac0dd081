package dev.firn.standin.registry;

import java.util.Map;

/** An error as the API reports it. The first three digits of its code are the HTTP status. */
final class RegistryError extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;

  RegistryError(int code, String message) {
    super(message);
    this.code = code;
  }

  int status() {
    return code < 1000 ? code : code / 100;
  }

  Map<String, Object> body() {
    return Map.of("error_code", code, "message", String.valueOf(getMessage()));
  }
}
