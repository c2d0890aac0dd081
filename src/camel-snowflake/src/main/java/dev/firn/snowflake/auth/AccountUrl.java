package dev.firn.snowflake.auth;

import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.InvalidOptions;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where an account is, read from any of the forms that people paste.
 *
 * @param account the account as a JWT names it
 * @param base scheme, host and port, without a path
 */
public record AccountUrl(String account, URI base) {
  private static final String DOMAIN = ".snowflakecomputing.com";
  private static final String LABEL = "[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?";
  private static final String CLOUD = "\\.(?:aws|azure|gcp)";
  private static final String REGION =
      "(?:[a-z]{2}(?:-gov)?-[a-z]+-\\d(?:" + CLOUD + ")?|[a-z0-9.-]+" + CLOUD + ")";

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:(?<scheme>https?|jdbc:snowflake)://)?"
              + ("(?<host>" + LABEL + "(?:\\." + LABEL + ")*|\\[::1])")
              + "(?::(?<port>\\d{1,5}))?(?<path>[/?#].*)?");
  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127(?:\\.(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[::1]");
  private static final Pattern SNOWFLAKE_HOST =
      Pattern.compile("(.+)(\\.snowflakecomputing\\.(?:com|cn))");
  private static final Pattern IDENTIFIER =
      Pattern.compile(LABEL + "(?:\\." + REGION + ")?(?:(?:\\.[a-z0-9-]+)?\\.privatelink)?");
  private static final Pattern ORGANIZATION_DOT_ACCOUNT = Pattern.compile(LABEL + "\\." + LABEL);
  private static final Pattern PRIVATE_SNOWSIGHT =
      Pattern.compile("app-([^.]+-[^.]+\\.privatelink)");
  private static final Pattern SNOWSIGHT_PATH =
      Pattern.compile("/(?:(" + REGION + ")|(" + LABEL + "))/(" + LABEL + ")(?:[/?#].*)?");

  public static AccountUrl parse(String pasted) {
    Matcher address = ADDRESS.matcher(pasted.strip().toLowerCase(Locale.ROOT));
    if (!address.matches()) {
      throw unreadable();
    }
    String scheme = address.group("scheme");
    String host = address.group("host");
    int port = address.group("port") == null ? -1 : Integer.parseInt(address.group("port"));
    if (port == 0 || port > 65_535) {
      throw InvalidOptions.of(
          "url", "The Snowflake URL has port " + port + ". Leave the port out, or use 443.");
    }
    if (isLoopback(host)) {
      return of("https".equals(scheme) ? "https" : "http", host, port);
    }
    if ("http".equals(scheme)) {
      throw InvalidOptions.of(
          "url",
          "Plain http would send tokens and rows to "
              + host
              + " unencrypted, so it is only for a sandbox on this machine. Use https://.");
    }
    if (host.equals("app.snowflake.com")) {
      return of("https", fromSnowsight(String.valueOf(address.group("path"))) + DOMAIN, port);
    }
    return of("https", fullHost(host), port);
  }

  public static boolean isLoopback(String host) {
    return LOOPBACK.matcher(host).matches();
  }

  /** True only on loopback. */
  public boolean isPlainHttp() {
    return base.getScheme().equals("http");
  }

  private static String fullHost(String host) {
    Matcher full = SNOWFLAKE_HOST.matcher(host);
    boolean hasDomain = full.matches();
    String name = hasDomain ? full.group(1) : host;
    String domain = hasDomain ? full.group(2) : DOMAIN;
    Matcher snowsight = PRIVATE_SNOWSIGHT.matcher(name);
    if (snowsight.matches()) {
      return snowsight.group(1) + domain;
    }
    if (IDENTIFIER.matcher(name).matches()) {
      return name + domain;
    }
    if (ORGANIZATION_DOT_ACCOUNT.matcher(name).matches()) {
      return name.replace('.', '-') + domain;
    }
    if (hasDomain) {
      return host;
    }
    throw unreadable();
  }

  /** Snowsight's path is /organization/account or, in older links, /region/locator. */
  private static String fromSnowsight(String path) {
    Matcher parts = SNOWSIGHT_PATH.matcher(path);
    if (!parts.matches()) {
      throw InvalidOptions.of(
          "url",
          "This Snowsight address names no account. Copy it after signing in, when it reads"
              + " https://app.snowflake.com/myorg/myaccount.");
    }
    String region = parts.group(1);
    if (region == null) {
      return parts.group(2) + "-" + parts.group(3);
    }
    // Snowflake's first region is left out of host names.
    return region.matches("us-west-2(\\.aws)?") ? parts.group(3) : parts.group(3) + "." + region;
  }

  private static AccountUrl of(String scheme, String host, int port) {
    String account = host.split("\\.", 2)[0].toUpperCase(Locale.ROOT);
    boolean defaultPort = port < 0 || (port == 443 && scheme.equals("https"));
    // An underscore is legal in an account's name but not in a host's; Snowflake serves both.
    String authority = host.replace('_', '-') + (defaultPort ? "" : ":" + port);
    return new AccountUrl(account, URI.create(scheme + "://" + authority));
  }

  // The text is not repeated: it may hold a password.
  private static InvalidOptionException unreadable() {
    return InvalidOptions.of(
        "url",
        "The Snowflake URL is not an account's address. Write it as myorg-myaccount,"
            + " myorg-myaccount.snowflakecomputing.com or xy12345.eu-west-2.aws, or paste the"
            + " address from Snowsight.");
  }
}
