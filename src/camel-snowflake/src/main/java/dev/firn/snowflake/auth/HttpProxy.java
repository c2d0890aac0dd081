package dev.firn.snowflake.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.InvalidOptions;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP proxy, and the login that it wants, if any. */
public record HttpProxy(String host, int port, @Nullable String user, String password) {
  /** The password reaches to the last at sign, so it needs no escapes. */
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)(?:http://)?(?:([^:/]+)(?::(?!//)(.*))?@)?([a-z0-9._-]+|\\[[0-9a-f:]+]):(\\d{1,5})/?");

  public static HttpProxy parse(String given) {
    Matcher parts = FORM.matcher(given.strip());
    int port = parts.matches() ? Integer.parseInt(parts.group(4)) : 0;
    if (port == 0 || port > 65_535) {
      // The text is not repeated: it may hold a password.
      throw InvalidOptions.of(
          "proxy",
          "The proxy is not an HTTP proxy's address. Write it as http://host:port or http://user:password@host:port.");
    }
    return new HttpProxy(
        parts.group(3),
        port,
        parts.group(1) == null ? null : decode(parts.group(1)),
        decode(Objects.toString(parts.group(2), "")));
  }

  ProxySelector selector() {
    return ProxySelector.of(InetSocketAddress.createUnresolved(host, port));
  }

  /** Sent unasked, since a client that answers challenges would take Snowflake's own for some. */
  Optional<String> authorization() {
    return Optional.ofNullable(user)
        .map(name -> (name + ":" + password).getBytes(UTF_8))
        .map(login -> "Basic " + Base64.getEncoder().encodeToString(login));
  }

  public void addTo(Properties jdbc) {
    jdbc.put("useProxy", "true");
    jdbc.put("proxyHost", host);
    jdbc.put("proxyPort", String.valueOf(port));
    if (user != null) {
      jdbc.put("proxyUser", user);
      jdbc.put("proxyPassword", password);
    }
  }

  public IngestException refusal() {
    return new IngestException(
        IngestException.Reason.REFUSED,
        "The proxy %s wants a login (HTTP 407). Check the user and password in its address, and that Java runs with -Djdk.http.auth.tunneling.disabledSchemes= as the firn command does."
            .formatted(this));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }

  private static String decode(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }
}
