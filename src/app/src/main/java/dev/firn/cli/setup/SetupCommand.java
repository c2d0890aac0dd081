package dev.firn.cli.setup;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.cli.command.DefaultSettingsFiles;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PrintingCommand;
import dev.firn.config.EngineDescriptor;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.auth.AccountUrl;
import dev.firn.snowflake.auth.OAuthClient;
import dev.firn.source.ConnectionPooler;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.SourceEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "setup",
    description =
        "Writes settings, a key pair and least-privilege scripts for administrators. Connects to nothing and overwrites nothing.",
    footer = "  firn setup --snowflake myorg-myaccount --database ANALYTICS")
public final class SetupCommand extends PrintingCommand {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
  private static final String ADDRESS = OCTET + "(\\." + OCTET + "){3}(/(3[0-2]|[12]?\\d))?";

  @Option(names = "--dir", paramLabel = "DIR", description = "Where to write. Default: setup.")
  Path dir = Path.of("setup");

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "Names the pipeline and its Snowflake user and role. Default: firn.")
  String name = "firn";

  @Option(
      names = "--source",
      paramLabel = "URL",
      description = "The source database, with the user to create. Prompted for if missing.")
  @Nullable String source;

  @Option(
      names = "--source-login",
      paramLabel = "WAY",
      description = "password (the default) or rds-iam.")
  String sourceLogin = "password";

  @Option(
      names = "--replica",
      paramLabel = "URL",
      description = "A read replica for snapshots and verify.")
  @Nullable String replica;

  @Option(
      names = "--source-name",
      paramLabel = "NAME",
      description = "Names the source. Default: the database's name.")
  @Nullable String sourceName;

  @Option(
      names = "--schemas",
      split = ",",
      paramLabel = "SCHEMA",
      description = "The PostgreSQL schemas to copy. Default: public.")
  List<String> schemas = new ArrayList<>();

  @Option(
      names = "--snowflake",
      paramLabel = "ACCOUNT",
      description = "The account identifier or URL. Prompted for if missing.")
  @Nullable String account;

  @Option(
      names = "--snowflake-login",
      paramLabel = "METHOD",
      description = "key-pair (the default), token or oauth.")
  String login = "key-pair";

  @Option(
      names = "--oauth-token-url",
      paramLabel = "URL",
      description = "The OAuth token endpoint.")
  @Nullable String tokenUrl;

  @Option(names = "--oauth-client-id", paramLabel = "ID", description = "The OAuth client id.")
  @Nullable String clientId;

  @Option(
      names = "--database",
      paramLabel = "NAME",
      description = "The target database in Snowflake. Prompted for if missing.")
  @Nullable String database;

  @Option(
      names = "--warehouse",
      paramLabel = "NAME",
      description = "Created if missing. Default: the pipeline's name plus _WH.")
  @Nullable String warehouse;

  @Option(
      names = "--loader",
      paramLabel = "LOADER",
      description = "streaming (the default), copy or snowpipe.")
  String loader = "streaming";

  @Option(
      names = "--apply-with",
      paramLabel = "METHOD",
      description = "merge (the default), task or dynamic-table.")
  String applyMethod = "merge";

  @Option(
      names = "--allow-ip",
      split = ",",
      paramLabel = "ADDRESS",
      description = "Adds a network policy with these IPv4 addresses or ranges.")
  List<String> addresses = new ArrayList<>();

  @Option(
      names = "--kafka",
      paramLabel = "BROKERS",
      description = "host:port pairs. Default: embedded.")
  String brokers = "embedded";

  @Option(
      names = "--kafka-user",
      paramLabel = "USER",
      description = "The user in the ACLs. Default: the pipeline's name.")
  @Nullable String kafkaUser;

  @Option(
      names = "--ingest",
      split = ",",
      paramLabel = "TOPIC",
      description = "Sets up HTTP ingest for these topics.")
  List<String> ingested = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    SetupOptions options = checkedOptions();
    SetupFiles files = new SetupFiles(options, dir, System.getenv());
    files.write();
    Path settings = dir.resolve(SetupFiles.SETTINGS);
    println("Wrote %s, and its secrets in %s.".formatted(settings, dir.resolve("secrets")));
    out().println();
    println("Have your administrators read and run:");
    files.scripts().forEach(script -> println("  " + dir.resolve(script)));
    if (options.way() != SetupOptions.Login.KEY_PAIR) {
      println(
          "Save %s in %s."
              .formatted(
                  options.way() == SetupOptions.Login.TOKEN
                      ? "the token_secret that snowflake.sql shows"
                      : "the OAuth client's secret",
                  dir.resolve(SetupFiles.SNOWFLAKE_SECRET)));
    }
    println("Then:");
    if (!DefaultSettingsFiles.find(Path.of(""), System.getenv())
        .equals(List.of(settings.normalize()))) {
      println("  export FIRN_CONFIG=" + ShellQuoting.quote(settings.toAbsolutePath().normalize()));
    }
    println("  firn doctor");
    println("  firn run");
    return ExitCodes.OK;
  }

  private SetupOptions checkedOptions() throws IOException {
    require(sourceLogin.matches("password|rds-iam"), "--source-login takes password or rds-iam.");
    String url =
        answer(
            source,
            "--source",
            "The database to copy, as " + EngineDescriptor.exampleUrls(),
            this::sourceOf);
    String address =
        answer(
            account,
            "--snowflake",
            "The Snowflake account, as myorg-myaccount or its address",
            text -> checked("--snowflake", () -> AccountUrl.parse(text)));
    String target =
        answer(
            database,
            "--database",
            "The Snowflake database that gets the tables",
            text -> snowflakeName("--database", text));
    Map<String, String> given =
        Map.of(
            "name",
            name,
            "kafka.brokers",
            brokers,
            "snowflake.loader",
            loader,
            "apply.with",
            applyMethod);
    Settings general = checked("An option", () -> Settings.of(given));
    require(
        addresses.stream().allMatch(each -> each.strip().matches(ADDRESS)),
        "--allow-ip takes IPv4 addresses or ranges, such as 203.0.113.7 or 203.0.113.0/24.");
    SourceSettings parsed = sourceOf(url);
    String replicaUrl = null;
    if (replica != null) {
      replicaUrl = answer(replica, "--replica", "", text -> {});
      parsed = withReplica(parsed.name(), url, replicaUrl);
    }
    SourceEngine engine = SourceEngine.of(parsed).orElseThrow();
    require(
        schemas.isEmpty() || engine.defaultSchema().isPresent(),
        "--schemas is not for %s. Name its database in --source.".formatted(engine.displayName()));
    require(
        schemas.stream().allMatch(schema -> schema.strip().matches("[^*\"#;{}\\p{Cc}]+")),
        "--schemas takes whole names, such as public,billing.");
    require(kafkaUser == null || !general.kafka().embedded(), "--kafka-user needs --kafka.");
    List<String> topics = ingested.stream().map(String::strip).distinct().toList();
    require(
        topics.stream().allMatch(topic -> topic.matches("[a-z][a-z0-9_-]{0,29}")),
        "--ingest takes names of up to 30 lower-case letters, digits, _ and -. For another topic, write its ingest block, and run `firn doctor` for the ACL.");
    String user = requireNonNullElse(kafkaUser, name);
    require(
        user.matches("[^\"\\\\\\p{Cc}]+"), "--kafka-user must be a user's name, without quotes.");
    SetupOptions.Login way =
        new SettingValue("--snowflake-login", login, "").oneOf(SetupOptions.Login.values());
    require(
        way == SetupOptions.Login.KEY_PAIR || !general.loader().name().equals("snowpipe"),
        "Snowpipe's REST API takes no programmatic access token or OAuth token. Choose another --loader, or a key pair.");
    return new SetupOptions(
        general,
        way,
        oauthClient(way),
        parsed,
        withUser(url),
        replicaUrl,
        schemas.isEmpty()
            ? engine.defaultSchema().stream().toList()
            : schemas.stream().map(String::strip).toList(),
        address,
        target,
        snowflakeName(
            "--warehouse", requireNonNullElse(warehouse, SetupOptions.warehouseOf(name)).strip()),
        general.kafka().embedded() ? null : user,
        topics,
        addresses.stream().map(String::strip).toList());
  }

  private SetupOptions.@Nullable Client oauthClient(SetupOptions.Login way) throws IOException {
    if (way != SetupOptions.Login.OAUTH) {
      require(
          tokenUrl == null && clientId == null,
          "--oauth-token-url and --oauth-client-id need --snowflake-login oauth.");
      return null;
    }
    return new SetupOptions.Client(
        answer(
            tokenUrl,
            "--oauth-token-url",
            "The identity provider's token endpoint",
            text -> checked("--oauth-token-url", () -> OAuthClient.address(text))),
        answer(clientId, "--oauth-client-id", "The OAuth client's id", text -> {}));
  }

  /** A wrong option ends the command; a wrong answer is asked for again. */
  private String answer(
      @Nullable String given, String option, String question, Consumer<String> check)
      throws IOException {
    while (true) {
      String text = given != null ? given.strip() : ask(question + ":").orElse(null);
      if (text == null) {
        throw new SettingsException("Setup needs " + option + ", or an answer to its question.");
      }
      try {
        require(
            text.matches("[^\\p{Cc}]+") && !text.contains("{{"),
            option + " must be one line of plain text.");
        check.accept(text);
        return text;
      } catch (SettingsException e) {
        if (given != null) {
          throw e;
        }
        err().println(e.getMessage());
      }
    }
  }

  private SourceSettings sourceOf(String url) {
    SourceSettings unnamed = parse("source", url);
    require(
        unnamed.login().lastPassword().isEmpty(),
        "--source holds a password. Leave it out: setup makes one for Firn's own user.");
    require(
        !unnamed.login().isRdsIam() || DatabaseHosting.ofHost(unnamed.host()).isAmazon(),
        "--source-login rds-iam needs an endpoint of RDS or Aurora in --source, and no alias.");
    String scheme = requireNonNull(unnamed.engine()).schemes().get(0);
    String derived = requireNonNullElse(unnamed.database(), scheme).toLowerCase(Locale.ROOT);
    require(
        sourceName == null || sourceName.matches("[a-z0-9_-]{1,30}"),
        "--source-name takes up to 30 lower-case letters, digits, _ and -.");
    SourceSettings named =
        parse(
            requireNonNullElse(
                sourceName, StringUtils.left(derived.replaceAll("[^a-z0-9_-]", "_"), 30)),
            url);
    ConnectionPooler.at(named)
        .ifPresent(
            pooler -> {
              throw new SettingsException(pooler.text());
            });
    return named;
  }

  private SourceSettings parse(String block, String url) {
    return checked("--source", () -> sourceWith(block, url, ""));
  }

  private SourceSettings sourceWith(String block, String url, String replicaUrl) {
    String prefix = "source." + block;
    return Settings.of(
            Map.ofEntries(
                Map.entry("name", name),
                Map.entry(prefix + ".url", withUser(url)),
                Map.entry(prefix + ".login", sourceLogin),
                Map.entry(prefix + ".replica-url", replicaUrl)))
        .source(block);
  }

  private SourceSettings withReplica(String block, String url, String replicaUrl) {
    SourceSettings both = checked("--replica", () -> sourceWith(block, url, replicaUrl));
    SourceSettings at = requireNonNull(both.replica());
    require(
        at.user().equals(both.user()) && at.login().lastPassword().isEmpty(),
        "--replica holds a login. Leave it out: the replica gets Firn's user from the primary.");
    return both;
  }

  private String withUser(String url) {
    return url.matches(".*(@|[?&]user=).*")
        ? url
        : url.replaceFirst("://", "://" + Matcher.quoteReplacement(name.replace('-', '_')) + "@");
  }

  private static String snowflakeName(String option, String text) {
    require(
        text.matches("[^.\"'{}\\p{Cc}]+|\"[^\"'{}\\p{Cc}]+\""),
        option + " must be one name, in double quotes if it has a dot or lower-case letters.");
    return text;
  }

  private static <T> T checked(String option, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (SettingsException | InvalidOptionException e) {
      throw new SettingsException(option + " gives a wrong setting: " + e.getMessage());
    }
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new SettingsException(otherwise);
    }
  }
}
