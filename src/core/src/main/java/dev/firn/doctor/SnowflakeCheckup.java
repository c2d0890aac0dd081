package dev.firn.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.config.Settings;
import dev.firn.config.SnowflakeSettings;
import dev.firn.snowflake.AccountClock;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.auth.UserPublicKey;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.CheckupFinding;
import dev.firn.status.cost.AutoSuspend;
import dev.firn.status.cost.DedicatedWarehouse;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TargetNames;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks the login, the grants, the warehouse and the tables' policies. It changes nothing. */
public final class SnowflakeCheckup {
  /** The least that Snowflake bills for a wake. */
  private static final int BILLED_SECONDS = 60;

  /** A first load is one statement, and any may wait ten minutes for a lock. */
  private static final int MIN_TIMEOUT_SECONDS = 3_600;

  private static final Pattern ADDRESS = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");

  private final Settings settings;
  private final SnowflakeSettings snowflake;
  private final SnowflakeAccount account;
  private final List<CheckupFinding> findings = new ArrayList<>();

  public SnowflakeCheckup(Settings settings, SnowflakeAccount account) {
    this.settings = settings;
    this.snowflake = settings.snowflake();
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
  public List<CheckupFinding> run(List<PlannedTable> tables, InstantSource clock)
      throws SQLException, InterruptedException {
    AccountClock.read(account)
        .flatMap(
            there ->
                ClockSkewCheck.compare(
                    "Snowflake's",
                    Duration.between(clock.instant(), there),
                    "logins can be refused"))
        .ifPresent(findings::add);
    SnowflakeSession session =
        new SnowflakeSession(() -> account.connect(settings.name() + ":doctor"));
    try {
      session.connection();
    } catch (SQLException e) {
      findings.add(refusal(e).orElseThrow(() -> e));
      return findings;
    }
    try (session) {
      checkSession(session, tables);
    } catch (SQLException e) {
      findings.add(
          CheckupFinding.warning(
              "Not every grant and setting could be checked. Snowflake said: " + firstLine(e)));
    }
    return findings;
  }

  private Optional<CheckupFinding> refusal(SQLException e) {
    String user = Sql.name(snowflake.user().strip().toUpperCase(Locale.ROOT));
    String refused = "Snowflake refused the login of %s: %s".formatted(account, firstLine(e));
    int code = e.getErrorCode();
    SnowflakeConfiguration login = snowflake.login().get();
    String privateKey = login.getPrivateKey();
    if (login.getToken() != null && (code == 390144 || code == 394400 || code == 394401)) {
      return Optional.of(
          CheckupFinding.fault(
              refused
                  + " Check that snowflake.token is that user's, and has not expired. For a new one, have an administrator run:",
              "ALTER USER %s ADD PROGRAMMATIC ACCESS TOKEN FIRN_%s ROLE_RESTRICTION = %s DAYS_TO_EXPIRY = 90;"
                  .formatted(
                      user,
                      Instant.now().getEpochSecond(),
                      Sql.text(
                          TargetNames.nameOf(
                              requireNonNullElse(snowflake.role(), settings.name()))))));
    }
    if (code == 390432) {
      return Optional.of(
          CheckupFinding.fault(
              refused
                  + " A user with a programmatic access token needs one. Have an administrator set the NETWORK_POLICY of %s or of the account."
                      .formatted(user)));
    }
    if (code / 100 == 3903) {
      return Optional.of(
          CheckupFinding.fault(
              refused
                  + " An External OAuth security integration must trust the token's issuer and audience, and map it to the login name in snowflake.user. The token must have the scope session:role: with snowflake.role; ask for that in snowflake.oauth-scope."));
    }
    if (privateKey != null && (code == 390144 || (code >= 394300 && code <= 394307))) {
      UserPublicKey key = UserPublicKey.of(privateKey, login.getPrivateKeyPassphrase());
      return Optional.of(
          CheckupFinding.fault(
              "%s Check snowflake.user and the account in snowflake.url. The private key's fingerprint is %s, which DESCRIBE USER %s must show as RSA_PUBLIC_KEY_FP or RSA_PUBLIC_KEY_2_FP. To make it the user's second key, have an administrator run:"
                  .formatted(refused, key.fingerprint(), user),
              "ALTER USER %s SET RSA_PUBLIC_KEY_2 = '%s';".formatted(user, key.base64())));
    }
    if ((code == 390186 || code == 390189) && snowflake.role() != null) {
      return Optional.of(
          CheckupFinding.fault(
              refused + " Correct snowflake.role, or have an administrator run:",
              "GRANT ROLE %s TO USER %s;"
                  .formatted(Sql.name(TargetNames.nameOf(snowflake.role())), user)));
    }
    Matcher address = ADDRESS.matcher(firstLine(e));
    if (code == 390422 && address.find()) {
      String policy =
          Sql.name(
              TargetNames.nameOf(settings.name() + "_FROM_" + address.group().replace('.', '_')));
      return Optional.of(
          CheckupFinding.fault(
              refused
                  + " Add that address to the network policy of the user or the account. Or have an administrator give the user a policy that allows only it:",
              "CREATE NETWORK POLICY IF NOT EXISTS %s ALLOWED_IP_LIST = ('%s');"
                  .formatted(policy, address.group()),
              "ALTER USER %s SET NETWORK_POLICY = %s;".formatted(user, policy)));
    }
    return Optional.empty();
  }

  private void checkSession(SnowflakeSession session, List<PlannedTable> tables)
      throws SQLException {
    record InUse(String role, boolean database, boolean warehouse) {}
    InUse inUse =
        session.queryOne(
            "SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_WAREHOUSE()",
            row -> new InUse(row.getString(1), row.getString(2) != null, row.getString(3) != null));
    String role = inUse.role();
    String warehouse = requireNonNull(account.warehouse());
    if (inUse.warehouse()) {
      checkWarehouse(session, warehouse);

    } else {
      findings.add(
          CheckupFinding.fault(
              unusable("warehouse", warehouse),
              SnowflakeGrantsCheck.grant(List.of("USAGE"), "WAREHOUSE", role, warehouse)));
    }
    if (inUse.database()) {
      SnowflakeGrantsCheck grants = new SnowflakeGrantsCheck(session, role);
      grants.check(settings, account.database(), tables).ifPresent(findings::add);
      grants.checkChunkStage(settings, account.database(), tables).ifPresent(findings::add);
      if (inUse.warehouse()) {
        checkSuspending(new DedicatedWarehouse(session, warehouse), grants);
        checkPolicies(session, tables);
      }
    } else {
      findings.add(
          CheckupFinding.fault(
              unusable("database", account.database()),
              SnowflakeGrantsCheck.grant(
                  List.of("USAGE", "CREATE SCHEMA"), "DATABASE", role, account.database())));
    }
  }

  private void checkSuspending(DedicatedWarehouse warehouse, SnowflakeGrantsCheck grants)
      throws SQLException {
    if (!snowflake.suspends()) {
      return;
    }
    Set<String> others = warehouse.otherUsers();
    if (others.isEmpty()) {
      grants.checkSuspending(warehouse.name()).ifPresent(findings::add);
    } else {
      findings.add(CheckupFinding.warning(warehouse.sharedWith(others)));
    }
  }

  /** Finds those that keep tables from being applied. Only tables that exist wake a warehouse. */
  private void checkPolicies(SnowflakeSession session, List<PlannedTable> tables)
      throws SQLException {
    String database = account.database();
    Map<QualifiedName, Integer> cells = new LinkedHashMap<>();
    cells.put(
        new QualifiedName(database, ChangeLog.schemaOf(settings.name()), ApplyStateTable.NAME), 0);
    for (PlannedTable table : tables) {
      TargetKind kind = TargetKind.of(settings, table.id());
      // A view is read with its readers' roles, and Firn touches only the rows that it merges.
      if (kind.storesRows()) {
        cells.put(
            ChangeLog.of(settings.name(), table.id()).in(database),
            table.source().definition().columns().size());
      }
      if (kind.isMerged()) {
        cells.put(table.target(), 0);
      }
    }

    for (Map.Entry<QualifiedName, Integer> table : cells.entrySet()) {
      if (!table.getKey().describe(session).isEmpty()) {
        PolicyProbe.obstacle(table.getKey(), table.getValue(), session)
            .map(CheckupFinding::fault)
            .ifPresent(findings::add);
      }
    }
  }

  private void checkWarehouse(SnowflakeSession session, String name) throws SQLException {
    String alter = "ALTER WAREHOUSE %s SET ".formatted(Sql.name(name));
    session.forEachRow(
        "SHOW WAREHOUSES LIKE " + Sql.text(name),
        row -> {
          if (row.getString("name").equals(name)) {
            checkResumeAndSuspend(row, name, alter);
          }
        });
    int timeout = StatementTimeout.in(name, session);
    if (timeout < MIN_TIMEOUT_SECONDS) {
      findings.add(
          CheckupFinding.warning(
              "The warehouse %s cancels a statement after %s seconds, and a table whose first load or MERGE takes longer is held. Have its owner run:"
                  .formatted(name, timeout),
              alter + StatementTimeout.PARAMETER + " = " + StatementTimeout.SECONDS + ";"));
    }
  }

  private void checkResumeAndSuspend(ResultSet warehouse, String name, String alter)
      throws SQLException {
    if (!Boolean.parseBoolean(warehouse.getString("auto_resume"))) {
      findings.add(
          CheckupFinding.fault(
              "The warehouse %s does not resume by itself. Have its owner run:".formatted(name),
              alter + "AUTO_RESUME = TRUE;"));
    }
    int seconds = AutoSuspend.of(warehouse).seconds();
    if (seconds == 0 || seconds > BILLED_SECONDS) {
      findings.add(
          CheckupFinding.warning(
              "The warehouse %s is billed %s after each use. Have its owner run:"
                  .formatted(name, seconds == 0 ? "for ever" : "for " + seconds + " idle seconds"),
              alter + "AUTO_SUSPEND = " + BILLED_SECONDS + ";"));
    }
  }

  private static String firstLine(SQLException e) {
    return String.valueOf(e.getMessage()).lines().limit(2).collect(joining(" ")).strip();
  }
}
