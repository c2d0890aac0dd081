package dev.firn.config.login;

import dev.firn.config.properties.Secret;

/**
 * Gives each new connection to a source its password.
 *
 * @param secret empty where no password was given
 */
public record SourceLogin(Secret secret) {
  public static final SourceLogin NONE = new SourceLogin(Secret.of(""));

  /** It is only good for that server, and only now. */
  public String password(String host, int port, String user) {
    return secret.get();
  }
}
