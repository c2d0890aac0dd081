package dev.firn.cli.setup;

import static java.util.Objects.requireNonNull;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is to be set up, checked.
 *
 * @param general the name, the brokers, the loader and the apply method
 * @param way how Firn logs in to Snowflake
 * @param sourceUrl as it was given; it holds no password
 * @param schemas those to copy; none where the engine has no schemas
 * @param account Snowflake's address
 * @param kafkaUser null where the cluster has no logins
 * @param ingested the topics that take JSON over HTTP
 * @param addresses those that a network policy allows; none for no policy
 */
record SetupOptions(
    Settings general,
    Login way,
    @Nullable Client oauthClient,
    SourceSettings source,
    String sourceUrl,
    @Nullable String replicaUrl,
    List<String> schemas,
    String account,
    String database,
    String warehouse,
    @Nullable String kafkaUser,
    List<String> ingested,
    List<String> addresses) {

  enum Login {
    KEY_PAIR,
    TOKEN,
    OAUTH
  }

  record Client(String tokenUrl, String id) {}

  String applyWith() {
    return requireNonNull(general.properties().get("apply.with"));
  }

  /** One of another name may be shared with others. */
  boolean hasOwnWarehouse() {
    return warehouse.equalsIgnoreCase(warehouseOf(general.name()));
  }

  static String warehouseOf(String name) {
    return loginOf(name) + "_WH";
  }

  /** Of Firn's user and role in Snowflake. */
  String login() {
    return loginOf(general.name());
  }

  static String loginOf(String name) {
    return name.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
