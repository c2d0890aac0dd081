package dev.firn.config;

/**
 * One of a URL's hosts.
 *
 * @param host a name or address; an IPv6 address keeps its brackets
 */
public record ServerAddress(String host, int port) {
  @Override
  public String toString() {
    return host + ":" + port;
  }
}
