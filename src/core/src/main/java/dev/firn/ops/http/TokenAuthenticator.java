package dev.firn.ops.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.config.HttpSettings;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.RoutingContext;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lets a request pass if it has the token, or if there is none and it cannot be from outside. */
public final class TokenAuthenticator {
  private final boolean onLoopback;
  private final @Nullable String token;

  /** Takes the host that the server listens on. */
  public TokenAuthenticator(String host, @Nullable String token) {
    this.onLoopback = HttpSettings.isLoopback(host);
    this.token = token;
  }

  /** Answers a request that it does not admit. */
  public boolean admits(RoutingContext call) {
    if (token == null) {
      // Another name means a proxy, or a web page whose name has been pointed at this machine.
      HostAndPort asked = call.request().authority();
      if (onLoopback && (asked == null || HttpSettings.isLoopback(asked.host()))) {
        return true;
      }
      HttpResponses.error(
          call, 403, "Off loopback a token is required. Set http.token, and send it.");
      return false;
    }
    if (MessageDigest.isEqual(offered(call).getBytes(UTF_8), token.getBytes(UTF_8))) {
      return true;
    }
    call.response()
        .putHeader(
            "WWW-Authenticate", List.<String>of("Basic realm=\"Firn\"", "Bearer realm=\"Firn\""));
    HttpResponses.error(
        call,
        401,
        "The token is missing or wrong. Send `Authorization: Bearer TOKEN`, or give it as the password of any user.");
    return false;
  }

  private static String offered(RoutingContext call) {
    String[] header =
        Objects.toString(call.request().getHeader("Authorization"), "").strip().split(" +", 2);
    if (header.length == 2 && header[0].equalsIgnoreCase("Basic")) {
      try {
        String login = new String(Base64.getDecoder().decode(header[1]), UTF_8);
        return login.substring(login.indexOf(':') + 1);
      } catch (IllegalArgumentException notBase64) {
        return "";
      }
    }
    return header.length == 2 && header[0].equalsIgnoreCase("Bearer") ? header[1] : "";
  }
}
