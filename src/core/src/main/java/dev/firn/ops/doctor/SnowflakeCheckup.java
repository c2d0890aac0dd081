package dev.firn.ops.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.firn.config.Mode;
import dev.firn.config.Settings;
import dev.firn.config.SnowflakeSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.Way;
import dev.firn.ops.cost.AutoSuspend;
import dev.firn.snowflake.AccountClock;
import dev.firn.snowflake.PublicHalf;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.source.Concern;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.Target;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks the login, the grants, the warehouse and the tables' policies. It changes nothing. */
public final class SnowflakeCheckup {
  /** The least that Snowflake bills for a wake. */
  private static final int BILLED_SECONDS = 60;

  /** A first load is one statement, and any may wait ten minutes for a lock. */
  private static final int LEAST_TIMEOUT_SECONDS = 3_600;

  private static final Pattern ADDRESS = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");

  private final Settings settings;
  private final SnowflakeSettings given;
  private final SnowflakeAccount account;
  private final List<Concern> concerns = new ArrayList<>();

  public SnowflakeCheckup(Settings settings, SnowflakeAccount account) {
    this.settings = settings;
    this.given = settings.snowflake();
    this.account = account;
  }

  /** For a database or a warehouse that a session does not get. */
  public static String unusable(String what, @Nullable String name) {
    return "snowflake.%s is %s, which does not exist or is not granted to snowflake.role. Correct it, or grant USAGE on it."
        .formatted(what, name);
  }

  /**
   * Makes every check.
   *
   * @param tables those that Firn would write
   * @throws SQLException if the login fails for a reason that has no closer explanation
   */
  public List<Concern> run(List<PlannedTable> tables, InstantSource clock)
      throws SQLException, InterruptedException {
    AccountClock.read(account)
        .flatMap(
            there ->
                Clocks.compare(
                    "Snowflake's",
                    Duration.between(clock.instant(), there),
                    "logins can be refused"))
        .ifPresent(concerns::add);
    Connection session;
    try {
      session = account.connect(settings.name() + ":doctor");
    } catch (SQLException e) {
      concerns.add(refusal(e).orElseThrow(() -> e));
      return concerns;
    }
    try (session) {
      checkSession(session, tables);
    } catch (SQLException e) {
      concerns.add(
          Concern.warning(
              "Not every grant and setting could be checked. Snowflake said: " + firstLine(e)));
    }
    return concerns;
  }

  private Optional<Concern> refusal(SQLException e) {
    String user = Sql.name(given.user().strip().toUpperCase(Locale.ROOT));
    String said = "Snowflake refused the login of %s: %s".formatted(account, firstLine(e));
    int code = e.getErrorCode();
    if (code == 390144 || (code >= 394300 && code <= 394307)) {
      PublicHalf key = PublicHalf.of(given.privateKey(), given.passphrase());
      return Optional.of(
          Concern.fault(
              "%s Check snowflake.user and the account in snowflake.url. The private key's fingerprint is %s, which DESCRIBE USER %s must show as RSA_PUBLIC_KEY_FP or RSA_PUBLIC_KEY_2_FP. To make it the user's second key, have an administrator run:"
                  .formatted(said, key.fingerprint(), user),
              "ALTER USER %s SET RSA_PUBLIC_KEY_2 = '%s';".formatted(user, key.base64())));
    }
    if ((code == 390186 || code == 390189) && given.role() != null) {
      return Optional.of(
          Concern.fault(
              said + " Correct snowflake.role, or have an administrator run:",
              "GRANT ROLE %s TO USER %s;".formatted(Sql.name(Target.nameOf(given.role())), user)));
    }
    Matcher address = ADDRESS.matcher(firstLine(e));
    if (code == 390422 && address.find()) {
      String policy =
          Sql.name(Target.nameOf(settings.name() + "_FROM_" + address.group().replace('.', '_')));
      return Optional.of(
          Concern.fault(
              said
                  + " Add that address to the network policy of the user or the account. Or have an administrator give the user a policy that allows only it:",
              "CREATE NETWORK POLICY IF NOT EXISTS %s ALLOWED_IP_LIST = ('%s');"
                  .formatted(policy, address.group()),
              "ALTER USER %s SET NETWORK_POLICY = %s;".formatted(user, policy)));
    }
    return Optional.empty();
  }

  private void checkSession(Connection session, List<PlannedTable> tables) throws SQLException {
    String warehouse = requireNonNull(account.warehouse());
    String role;
    boolean hasDatabase;
    boolean hasWarehouse;
    try (Statement statement = session.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_WAREHOUSE()")) {
      row.next();
      role = row.getString(1);
      hasDatabase = row.getString(2) != null;
      hasWarehouse = row.getString(3) != null;
    }
    if (hasWarehouse) {
      checkWarehouse(session, warehouse);
      checkTimeout(session, warehouse);
    } else {
      concerns.add(
          Concern.fault(
              unusable("warehouse", warehouse),
              SnowflakeGrants.grant(List.of("USAGE"), "WAREHOUSE", role, warehouse)));
    }
    if (hasDatabase) {
      checkGrants(session, role, tables);
      if (hasWarehouse) {
        concerns.addAll(
            PolicyCheckup.run(
                settings, account.database(), tables, sql -> session.createStatement()));
      }
    } else {
      concerns.add(
          Concern.fault(
              unusable("database", account.database()),
              SnowflakeGrants.grant(
                  List.of("USAGE", "CREATE SCHEMA"), "DATABASE", role, account.database())));
    }
  }

  private void checkWarehouse(Connection session, String name) throws SQLException {
    String alter = "ALTER WAREHOUSE %s SET ".formatted(Sql.name(name));
    try (Statement statement = session.createStatement();
        ResultSet rows = statement.executeQuery("SHOW WAREHOUSES LIKE " + Sql.text(name))) {
      while (rows.next()) {
        if (!rows.getString("name").equals(name)) {
          continue;
        }
        if (!Boolean.parseBoolean(rows.getString("auto_resume"))) {
          concerns.add(
              Concern.fault(
                  "The warehouse %s does not wake by itself. Have its owner run:".formatted(name),
                  alter + "AUTO_RESUME = TRUE;"));
        }
        int seconds = AutoSuspend.of(rows).seconds();
        if (seconds == 0 || seconds > BILLED_SECONDS) {
          concerns.add(
              Concern.warning(
                  "The warehouse %s is billed %s after each use. Have its owner run:"
                      .formatted(
                          name, seconds == 0 ? "for ever" : "for " + seconds + " idle seconds"),
                  alter + "AUTO_SUSPEND = " + BILLED_SECONDS + ";"));
        }
      }
    }
  }

  private void checkTimeout(Connection session, String warehouse) throws SQLException {
    int seconds = StatementTimeout.in(warehouse, sql -> session.createStatement());
    if (seconds < LEAST_TIMEOUT_SECONDS) {
      concerns.add(
          Concern.warning(
              "The warehouse %s cancels a statement after %s seconds, and a table whose first load or MERGE takes longer is held. Have its owner run:"
                  .formatted(warehouse, seconds),
              "ALTER WAREHOUSE %s SET %s = %s;"
                  .formatted(
                      Sql.name(warehouse), StatementTimeout.PARAMETER, StatementTimeout.SECONDS)));
    }
  }

  private void checkGrants(Connection session, String role, List<PlannedTable> tables)
      throws SQLException {
    SnowflakeGrants grants = new SnowflakeGrants(session, role);
    List<String> steps = new ArrayList<>();
    Map<List<String>, Set<String>> needed = new LinkedHashMap<>();
    need(
        needed,
        List.of(account.database(), ChangeLog.schemaOf(settings.name())),
        ownSchemaPrivileges());
    for (PlannedTable table : tables) {
      need(
          needed,
          table.target().parts().subList(0, 2),
          List.of(
              table.mode() == Mode.LOG
                  ? "CREATE VIEW"
                  : settings.apply().way() == Way.DYNAMIC_TABLE
                      ? "CREATE DYNAMIC TABLE"
                      : "CREATE TABLE"));
    }
    for (TopicSettings block : settings.topics(TopicSettings.As.RAW)) {
      Target table = new Target(account.database(), "PUBLIC", "").resolve(block.table());
      need(
          needed,
          table.parts().subList(0, 2),
          Stream.concat(Stream.of("CREATE TABLE"), loaderPrivileges().stream()).toList());
    }
    Set<String> databases =
        needed.keySet().stream()
            .map(schema -> schema.get(0))
            .collect(Collectors.toCollection(TreeSet::new));
    for (String database : databases) {
      grants.missing(List.of("USAGE", "CREATE SCHEMA"), "DATABASE", database).ifPresent(steps::add);
    }
    for (Map.Entry<List<String>, Set<String>> schema : needed.entrySet()) {
      if (exists(session, schema.getKey())) {
        grants
            .missing(
                List.copyOf(schema.getValue()), "SCHEMA", schema.getKey().toArray(String[]::new))
            .ifPresent(steps::add);
      }
    }
    if (settings.apply().way() == Way.TASK) {
      grants.missing(List.of("EXECUTE TASK"), "ACCOUNT").ifPresent(steps::add);
    }
    if (!steps.isEmpty()) {
      concerns.add(
          new Concern(
              grants.areComplete(),
              "The role %s lacks privileges. Have an administrator run:".formatted(role),
              steps));
    }
  }

  private static void need(
      Map<List<String>, Set<String>> needed, List<String> schema, List<String> privileges) {
    needed
        .computeIfAbsent(schema, first -> new LinkedHashSet<>(List.of("USAGE")))
        .addAll(privileges);
  }

  private List<String> ownSchemaPrivileges() {
    List<String> privileges = new ArrayList<>(List.of("CREATE TABLE", "CREATE VIEW"));
    privileges.addAll(loaderPrivileges());
    if (settings.apply().way() == Way.TASK) {
      privileges.addAll(List.of("CREATE STREAM", "CREATE TASK"));
    }
    return privileges;
  }

  private List<String> loaderPrivileges() {
    String loader = settings.properties().getOrDefault("snowflake.loader", "streaming");
    List<String> privileges = new ArrayList<>();
    if (!loader.equals("streaming")
        && settings.properties().getOrDefault("snowflake.stage", "").isEmpty()) {
      privileges.add("CREATE STAGE");
    }
    if (loader.equals("snowpipe")) {
      privileges.add("CREATE PIPE");
    }
    return privileges;
  }

  /**
   * A role sees only schemas on which it has some privilege, but every database starts with PUBLIC.
   */
  private static boolean exists(Connection session, List<String> schema) {
    boolean found = schema.get(1).equals("PUBLIC");
    try (Statement statement = session.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SHOW SCHEMAS LIKE %s IN DATABASE %s"
                    .formatted(Sql.text(schema.get(1)), Sql.name(schema.get(0))))) {
      while (rows.next()) {
        found |= rows.getString("name").equals(schema.get(1));
      }
    } catch (SQLException hiddenDatabase) {
      // Its grant is among the missing ones.
    }
    return found;
  }

  private static String firstLine(SQLException e) {
    return String.valueOf(e.getMessage()).lines().limit(2).collect(joining(" ")).strip();
  }
}
