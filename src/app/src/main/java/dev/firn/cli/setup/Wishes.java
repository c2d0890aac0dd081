package dev.firn.cli.setup;

import dev.firn.config.SourceSettings;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is to be set up, checked.
 *
 * @param sourceUrl as it was given; it holds no password
 * @param schemas PostgreSQL's schemas to copy
 * @param account Snowflake's address
 * @param kafkaUser null where the cluster has no logins
 * @param ingested the topics that take JSON over HTTP
 * @param addresses those that a network policy allows; none for no policy
 */
public record Wishes(
    String name,
    SourceSettings source,
    String sourceUrl,
    List<String> schemas,
    String account,
    String database,
    String warehouse,
    String loader,
    String way,
    String brokers,
    @Nullable String kafkaUser,
    List<String> ingested,
    List<String> addresses) {

  /** Of Firn's user and role in Snowflake. */
  String login() {
    return name.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
