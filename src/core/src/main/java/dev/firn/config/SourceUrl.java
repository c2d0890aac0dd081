package dev.firn.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingsException;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * A source's address. {@link java.net.URI} would refuse hosts with an underscore, as containers
 * have, and quote the password in its errors.
 */
record SourceUrl(
    EngineDescriptor engine,
    List<ServerAddress> hosts,
    @Nullable String database,
    @Nullable String user,
    @Nullable String password,
    Map<String, String> parameters) {

  private static final Pattern URL =
      Pattern.compile(
          "(?i)(?<jdbc>jdbc:)?(?<scheme>[a-z][a-z0-9+.-]*)://"
              + "(?:(?<user>[^/?:]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<hosts>[^/?@#]+)"
              + "(?:/(?<database>[^/?@#]*)/?)?(?:\\?(?<query>.*))?");

  private static final Pattern HOST =
      Pattern.compile("(?i)(?<host>[\\p{L}\\w.-]+|\\[[0-9a-f:.]+])(?::(?<port>[0-9]{1,5}))?");

  static SourceUrl parse(SettingValue value) {
    Matcher url = URL.matcher(value.text());
    if (!url.matches()) {
      throw malformed(value);
    }
    EngineDescriptor engine =
        EngineDescriptor.forScheme(url.group("scheme")).orElseThrow(() -> malformed(value));
    List<ServerAddress> hosts =
        Stream.of(url.group("hosts").split(",", -1))
            .map(host -> address(host, engine, value))
            .distinct()
            .toList();
    try {
      Map<String, String> parameters = parameters(url.group("query"), url.group("jdbc") != null);
      String user = either(url.group("user"), parameters.remove("user"));
      String password = either(url.group("password"), parameters.remove("password"));
      return new SourceUrl(
          engine,
          hosts,
          either(url.group("database"), null),
          user,
          password,
          Collections.unmodifiableMap(parameters));
    } catch (IllegalArgumentException badPercentEscape) {
      throw malformed(value);
    }
  }

  /** The address of one of this source's replicas. */
  SourceUrl replicaIn(SettingValue value) {
    SourceUrl replica = parse(value);
    if (!replica.engine.equals(engine)
        || (replica.database != null && !replica.database.equals(database))) {
      throw value.error("names another engine or database than the source's URL. Name the same.");
    } else if (replica.hosts.size() > 1) {
      throw value.error("has several hosts. Name one replica.");
    }
    return new SourceUrl(
        engine, replica.hosts, database, replica.user, replica.password, replica.parameters);
  }

  private static ServerAddress address(String text, EngineDescriptor engine, SettingValue value) {
    Matcher address = HOST.matcher(text);
    if (!address.matches()) {
      throw malformed(value);
    }
    int port = NumberUtils.toInt(address.group("port"), engine.defaultPort());
    if (port < 1 || port > 65535) {
      throw value.error("has port " + port + ", but ports run from 1 to 65535.");
    }
    return new ServerAddress(address.group("host"), port);
  }

  String host() {
    return hosts.get(0).host();
  }

  int port() {
    return hosts.get(0).port();
  }

  private static Map<String, String> parameters(@Nullable String query, boolean plusIsSpace) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : Objects.requireNonNullElse(query, "").split("&", -1)) {
      String[] parts = (plusIsSpace ? pair.replace('+', ' ') : pair).split("=", 2);
      if (!parts[0].isEmpty()) {
        parameters.put(decode(parts[0]), parts.length == 2 ? decode(parts[1]) : "");
      }
    }
    return parameters;
  }

  private static @Nullable String either(@Nullable String encoded, @Nullable String otherwise) {
    return encoded == null || encoded.isEmpty() ? otherwise : decode(encoded);
  }

  private static String decode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  private static SettingsException malformed(SettingValue value) {
    return value.error(
        "is not a URL of the form %s. A password with /, ? or %% belongs in %s."
            .formatted(
                EngineDescriptor.exampleUrls(), value.name().replaceFirst("url$", "password")));
  }

  @Override
  public String toString() {
    return hosts.toString();
  }
}
