package dev.firn.cli;

import static java.util.Objects.requireNonNullElse;

import dev.firn.cli.setup.Kit;
import dev.firn.cli.setup.Wishes;
import dev.firn.cli.text.Shell;
import dev.firn.config.Engine;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.snowflake.AccountUrl;
import dev.firn.snowflake.InvalidOptionException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "setup",
    description =
        "Writes settings, a key pair, and least-privilege scripts for administrators. It asks for what the options leave open, connects to nothing, and overwrites nothing.",
    footer = {
      "",
      "Example:",
      "  firn setup --source postgresql://firn@db.example.com/shop --snowflake myorg-myaccount --database ANALYTICS"
    })
final class SetupCommand extends Printing {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
  private static final String ADDRESS = OCTET + "(\\." + OCTET + "){3}(/(3[0-2]|[12]?\\d))?";

  @Option(names = "--dir", paramLabel = "DIR", description = "Where to write. Default: setup.")
  Path dir = Path.of("setup");

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "Of the pipeline, and of its user and role in Snowflake. Default: firn.")
  String name = "firn";

  @Option(
      names = "--source",
      paramLabel = "URL",
      description = "The database, with the user that is to be made for Firn.")
  @Nullable String source;

  @Option(
      names = "--source-name",
      paramLabel = "NAME",
      description = "Your name for it. Default: the database's.")
  @Nullable String sourceName;

  @Option(
      names = "--schemas",
      split = ",",
      paramLabel = "SCHEMA",
      description = "PostgreSQL's schemas to copy. Default: public.")
  List<String> schemas = new ArrayList<>();

  @Option(
      names = "--snowflake",
      paramLabel = "ACCOUNT",
      description = "The account's identifier or address.")
  @Nullable String account;

  @Option(
      names = "--database",
      paramLabel = "NAME",
      description = "The Snowflake database that gets the tables.")
  @Nullable String database;

  @Option(
      names = "--warehouse",
      paramLabel = "NAME",
      description = "Default: the pipeline's name and _WH.")
  @Nullable String warehouse;

  @Option(
      names = "--loader",
      paramLabel = "LOADER",
      description = "streaming (the default), copy or snowpipe.")
  String loader = "streaming";

  @Option(
      names = "--apply-with",
      paramLabel = "WAY",
      description = "merge (the default), task or dynamic-table.")
  String way = "merge";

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
      description = "Whom the ACLs are for. Default: the pipeline's name.")
  @Nullable String kafkaUser;

  @Option(
      names = "--ingest",
      split = ",",
      paramLabel = "TOPIC",
      description = "Adds an ingest block for each of these topics, and its ACL.")
  List<String> ingested = new ArrayList<>();

  @Override
  public Integer call() throws IOException, SQLException {
    Wishes wishes = wishes(new Terminal(err()));
    Kit kit = new Kit(wishes, dir, System.getenv());
    kit.write();
    Path settings = dir.resolve(Kit.SETTINGS);
    out()
        .println(
            "Wrote "
                + settings
                + ", and a key pair and passwords in "
                + dir.resolve("secrets")
                + ".");
    out().println();
    out().println("Have your administrators read and run:");
    kit.scripts().forEach(script -> out().println("  " + dir.resolve(script)));
    out().println("Then:");
    out().println("  firn doctor --config " + Shell.word(settings));
    out().println("  firn run --config " + Shell.word(settings));
    return Exit.FINE;
  }

  private Wishes wishes(Terminal terminal) throws IOException {
    String url =
        answer(
            terminal,
            source,
            "--source",
            "The database to copy, as postgresql://firn@host:5432/shop or mysql://firn@host:3306/crm",
            this::sourceOf);
    String address =
        answer(
            terminal,
            account,
            "--snowflake",
            "The Snowflake account, as myorg-myaccount or its address",
            text -> checked("--snowflake", () -> AccountUrl.parse(text)));
    String target =
        answer(
            terminal,
            database,
            "--database",
            "The Snowflake database that gets the tables",
            text -> snowflakeName("--database", text));
    Settings general =
        checked(
            "An option",
            () ->
                Settings.of(
                    Map.of(
                        "name",
                        name,
                        "kafka.brokers",
                        brokers,
                        "snowflake.loader",
                        loader,
                        "apply.with",
                        way)));
    for (String each : addresses) {
      require(
          each.strip().matches(ADDRESS),
          "--allow-ip takes IPv4 addresses or ranges, such as 203.0.113.7 or 203.0.113.0/24.");
    }
    SourceSettings parsed = sourceOf(url);
    require(
        schemas.isEmpty() || parsed.engine() == Engine.POSTGRES,
        "--schemas is for PostgreSQL. Name MySQL's database in --source.");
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
    return new Wishes(
        name,
        parsed,
        withUser(url),
        schemas.isEmpty() ? List.of("public") : schemas.stream().map(String::strip).toList(),
        address,
        target,
        snowflakeName(
            "--warehouse",
            requireNonNullElse(warehouse, name.toUpperCase(Locale.ROOT).replace('-', '_') + "_WH")
                .strip()),
        choice(loader),
        choice(way),
        general.kafka().brokers(),
        general.kafka().embedded() ? null : user,
        topics,
        addresses.stream().map(String::strip).toList());
  }

  /** A wrong option ends the command; a wrong answer is asked for again. */
  private static String answer(
      Terminal terminal,
      @Nullable String given,
      String option,
      String question,
      Function<String, ?> check)
      throws IOException {
    while (true) {
      String text =
          given != null
              ? given.strip()
              : terminal
                  .ask(question + ":")
                  .orElseThrow(
                      () ->
                          new SettingsException(
                              "Setup needs " + option + ", or an answer to its question."));
      try {
        require(
            text.matches("[^\\p{Cc}]+") && !text.contains("{{"),
            option + " must be one line of plain text.");
        Object unused = check.apply(text);
        return text;
      } catch (SettingsException e) {
        if (given != null) {
          throw e;
        }
        terminal.say(String.valueOf(e.getMessage()));
      }
    }
  }

  private SourceSettings sourceOf(String url) {
    SourceSettings unnamed = parse("source", url);
    require(
        unnamed.password().isEmpty(),
        "--source holds a password. Leave it out: setup makes one for Firn's own user.");
    String derived =
        requireNonNullElse(unnamed.database(), "mysql")
            .toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9_-]", "_");
    require(
        sourceName == null || sourceName.matches("[a-z0-9_-]{1,30}"),
        "--source-name takes up to 30 lower-case letters, digits, _ and -.");
    return parse(
        requireNonNullElse(sourceName, derived.substring(0, Math.min(derived.length(), 30))), url);
  }

  private SourceSettings parse(String block, String url) {
    return checked(
        "--source",
        () ->
            Settings.of(Map.of("name", name, "source." + block + ".url", withUser(url)))
                .source(block));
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

  private static String choice(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-");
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
