package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import org.jspecify.annotations.Nullable;

/** The {@code http.*} settings. */
public record HttpSettings(String host, int port, @Nullable String token) {
  static HttpSettings read(SettingValues values) {
    return new HttpSettings(
        values.get(SettingKey.HTTP_HOST).text(),
        values.get(SettingKey.HTTP_PORT).integer(0, 65535),
        values.parse(SettingKey.HTTP_TOKEN, HttpSettings::token));
  }

  static String token(SettingValue value) {
    if (!value.text().matches("[!-~]+")) {
      throw value.error("must be printable ASCII without spaces, since it travels in a header.");
    }
    return value.text();
  }

  /** Judged by its spelling, so that no name server has a say. */
  public static boolean isLoopback(String host) {
    return host.matches("(?i)localhost|127(\\.[0-9]{1,3}){3}|\\[?(::1|(0:){7}1)]?");
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
