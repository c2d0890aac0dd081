package dev.firn.config.login;

import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives each new connection to a source its password, or a token in its place. */
public final class SourceLogin {
  public static final SourceLogin NONE = new SourceLogin(Secret.of(""), null, null, "");

  private static final String REGION = "[a-z]{2,4}(?:-[a-z]+)+-\\d+";

  /** In China the region comes after rds. */
  private static final Pattern RDS_HOST =
      Pattern.compile(".+\\.(" + REGION + ")(?:\\.rds)?\\.amazonaws\\.com(?:\\.cn)?\\.?");

  private final Secret secret;
  private final @Nullable RdsIamTokens tokens;
  private final @Nullable String region;
  private final String source;

  private SourceLogin(
      Secret secret, @Nullable RdsIamTokens tokens, @Nullable String region, String source) {
    this.secret = secret;
    this.tokens = tokens;
    this.region = region;
    this.source = source;
  }

  /** The password is from its own setting, or from the URL. */
  public static SourceLogin read(SettingValues block, @Nullable Secret password) {
    String region =
        block.parse(
            SettingKey.SOURCE_AWS_REGION,
            value -> value.matching(REGION, "a region such as eu-west-1"));
    String login = SettingKey.SOURCE_LOGIN.in(block.name());
    if (!block.is(SettingKey.SOURCE_LOGIN, "rds-iam")) {
      if (region != null) {
        throw block
            .get(SettingKey.SOURCE_AWS_REGION)
            .error("is only for %s = rds-iam. Set that, or remove it.".formatted(login));
      }
      return password == null ? NONE : new SourceLogin(password, null, null, block.name());
    }
    if (password != null) {
      throw block
          .get(SettingKey.SOURCE_LOGIN)
          .error("is rds-iam, which takes no password. Remove the source's password.");
    }
    return new SourceLogin(NONE.secret, new RdsIamTokens(login), region, block.name());
  }

  /** It may be good only for that server, and only now. */
  public String password(String host, int port, String user) {
    return tokens == null ? secret.get() : tokens.sign(regionOf(host), host, port, user);
  }

  /** Without reading it again. Empty where none was given. */
  public String lastPassword() {
    return secret.last();
  }

  /** Whether it is a token of RDS, which the server gets as it is. */
  public boolean isRdsIam() {
    return tokens != null;
  }

  /** A replica may be in another region than its primary. */
  private String regionOf(String host) {
    Matcher endpoint = RDS_HOST.matcher(host.toLowerCase(Locale.ROOT));
    if (endpoint.matches()) {
      return endpoint.group(1);
    }
    if (region == null) {
      throw new SettingsException(
          "%s is no endpoint of RDS, so its region is unknown. Name the endpoint itself, since RDS takes no token for an alias, or set %s."
              .formatted(host, SettingKey.SOURCE_AWS_REGION.in(source)));
    }
    return region;
  }
}
