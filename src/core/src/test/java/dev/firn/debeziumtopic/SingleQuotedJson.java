package dev.firn.debeziumtopic;

import static java.nio.charset.StandardCharsets.UTF_8;

/** JSON that a test spells with single quotes. */
public final class SingleQuotedJson {

  private SingleQuotedJson() {}

  public static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }
}
