package dev.firn.sandbox;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** A request is answered with an HTTP error. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String code;

  Refusal(int status, String code, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
  }

  static Refusal badRequest(String message) {
    return new Refusal(400, "ERR_INVALID_REQUEST", message);
  }

  String code() {
    return code;
  }

  int status() {
    return status;
  }

  ObjectNode body() {
    return Exchange.object().put("code", code).put("message", getMessage());
  }
}
