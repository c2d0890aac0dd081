package dev.firn.source.mysql.catalog;

import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The triggers and stored functions that the server has used and still has. Its catalog shows
 * triggers only to a user who may also create them, but {@code performance_schema} names them all.
 *
 * @param since the time from which the list is complete
 */
public record LoadedPrograms(Instant since, List<Program> programs) {

  public static final String TABLE = "performance_schema.events_statements_summary_by_program";

  /**
   * A trigger or a function.
   *
   * @param table a trigger's, if Firn's user may see that
   */
  public record Program(boolean isTrigger, String database, String name, @Nullable String table) {}

  /** Empty if the list is off, incomplete or not granted. */
  public static Optional<LoadedPrograms> read(MySqlSession session) {
    List<Program> programs = new ArrayList<>();
    String list =
        """
        SELECT OBJECT_TYPE, OBJECT_SCHEMA, OBJECT_NAME, EVENT_OBJECT_TABLE FROM %s
        LEFT JOIN information_schema.TRIGGERS ON CAST(TRIGGER_SCHEMA AS BINARY) = CAST(OBJECT_SCHEMA AS BINARY)
          AND CAST(TRIGGER_NAME AS BINARY) = CAST(OBJECT_NAME AS BINARY)
        WHERE OBJECT_TYPE IN ('TRIGGER', 'FUNCTION')""";
    int refusal =
        MySqlSession.errorCodeOf(
            () ->
                programs.addAll(
                    session.query(
                        list.formatted(TABLE),
                        row ->
                            new Program(
                                row.getString(1).equals("TRIGGER"),
                                row.getString(2),
                                row.getString(3),
                                row.getString(4)))));
    String isOn = "SELECT @@performance_schema AND @@performance_schema_max_program_instances <> 0";
    if (refusal != 0 || session.number(isOn) == 0) {
      return Optional.empty();
    }
    Map<String, Long> status = new HashMap<>();
    session.query(
        "SHOW GLOBAL STATUS WHERE Variable_name IN ('Uptime', 'Performance_schema_program_lost', 'Performance_schema_thread_instances_lost')",
        row -> status.merge(row.getString(1), row.getLong(2), Long::sum));
    Long uptime = status.remove("Uptime");
    // The uptime is in whole seconds.
    return uptime == null || status.values().stream().anyMatch(lost -> lost > 0)
        ? Optional.empty()
        : Optional.of(new LoadedPrograms(session.now().minusSeconds(uptime - 1), programs));
  }

  public boolean mayHaveTriggerOn(MySqlTableName table) {
    return programs.stream()
        .filter(program -> program.isTrigger && program.database.equalsIgnoreCase(table.database()))
        .anyMatch(
            program -> program.table == null || program.table.equalsIgnoreCase(table.table()));
  }

  /** In any database. The server also takes names for equal that differ in their accents. */
  public boolean mayHaveFunction(String name) {
    return programs.stream()
        .filter(program -> !program.isTrigger)
        .anyMatch(
            program ->
                program.name.equalsIgnoreCase(name)
                    || (program.name + name).chars().anyMatch(letter -> letter >= 0x80));
  }
}
