package dev.firn.standin.api;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** A request is answered with an HTTP error. */
public final class HttpError extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String code;

  public HttpError(int status, String code, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
  }

  public static HttpError badRequest(String message) {
    return new HttpError(400, "ERR_INVALID_REQUEST", message);
  }

  public String code() {
    return code;
  }

  public int status() {
    return status;
  }

  public ObjectNode body() {
    return ApiExchange.object().put("code", code).put("message", getMessage());
  }
}
