package dev.firn.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Statements as one request: a block of Snowflake Scripting that stops at the first one which fails
 * or changes the wrong number of rows. Unlike several statements in one text, a block can decide
 * whether to commit, and say whose error it was.
 *
 * @param first the place of its first statement in the transaction
 */
public record ScriptingBlock(int first, List<TransactionStep> statements) {
  /** The most that Snowflake advises for a piece of Scripting code. */
  private static final int MAX_BYTES = 100_000;

  /** For the lines that begin and end a block. */
  private static final int BYTES_OF_FRAME = 400;

  /** For the lines around each statement. */
  private static final int BYTES_AROUND = 120;

  /** The same for one that may be a child job. */
  private static final int BYTES_AROUND_JOB = 350;

  private static final String FAILURE =
      "PLACE || ' ' || SQLCODE || ' ' || SQLSTATE || ' ' || SQLERRM";
  private static final String DONE = "done";
  private static final String MISCOUNTED = "miscounted";

  /**
   * Why a block did not reach its end.
   *
   * @param statement its place in the transaction, or -1 if BEGIN or COMMIT failed
   * @param failure null if it changed the wrong number of rows, or is a condition that does not
   *     hold
   */
  public record Stop(int statement, @Nullable SQLException failure) {}

  /**
   * As few blocks as hold the statements. One that none can hold is alone, and fails {@link #fits}.
   */
  public static List<ScriptingBlock> of(List<TransactionStep> statements) {
    List<ScriptingBlock> blocks = new ArrayList<>();
    int start = 0;
    long bytes = 0;
    for (int i = 0; i < statements.size(); i++) {
      TransactionStep statement = statements.get(i);
      int size =
          bytes(Sql.text(statement.sql()))
              + (statement.lane() == null ? BYTES_AROUND : BYTES_AROUND_JOB);
      if (i > start && bytes + size > MAX_BYTES - BYTES_OF_FRAME) {
        blocks.add(new ScriptingBlock(start, statements.subList(start, i)));
        start = i;
        bytes = 0;
      }
      bytes += size;
    }
    blocks.add(new ScriptingBlock(start, statements.subList(start, statements.size())));
    return blocks;
  }

  /** One as long as any that Firn sends, which changes nothing. */
  public static ScriptingBlock largest() {
    String filler = "x".repeat(MAX_BYTES - BYTES_OF_FRAME);
    return new ScriptingBlock(
        0, List.of(TransactionStep.requiring("LENGTH('" + filler + "') > 0")));
  }

  public boolean fits() {
    return fit(sql(true));
  }

  public static boolean fit(String script) {
    return bytes(script) < MAX_BYTES;
  }

  private static int bytes(String text) {
    return text.getBytes(UTF_8).length;
  }

  /**
   * A query whose one value is for {@link #stop}.
   *
   * @param whole whether it is a transaction, and not a part of one that the caller begins and ends
   */
  public String sql(boolean whole) {
    String undo = whole ? "ROLLBACK; " : "";
    List<String> lines = new ArrayList<>(List.of("DECLARE PLACE NUMBER DEFAULT -1;", "BEGIN"));
    if (whole) {
      lines.add("BEGIN TRANSACTION;");
    }
    for (List<Integer> wave : waves()) {
      lines.add(wave.size() == 1 ? alone(wave.get(0), undo) : sideBySide(wave, undo));
    }
    if (whole) {
      lines.addAll(List.of("PLACE := -1;", "COMMIT;"));
    }
    lines.add("RETURN '%s';".formatted(DONE));
    lines.add("EXCEPTION WHEN OTHER THEN %sRETURN %s;".formatted(undo, FAILURE));
    lines.add("END");
    return immediate(String.join("\n", lines));
  }

  /**
   * The places of the statements that may run at once. Those of a lane keep their order, and none
   * passes a statement that has no lane.
   */
  private List<List<Integer>> waves() {
    List<List<Integer>> waves = new ArrayList<>();
    Map<String, Integer> lastOfLane = new HashMap<>();
    int barrier = -1;
    for (int place = first; place < first + statements.size(); place++) {
      String lane = at(place).lane();
      int wave;
      if (lane == null) {
        wave = waves.size();
        barrier = wave;
      } else {
        wave = Math.max(barrier, lastOfLane.getOrDefault(lane, -1)) + 1;
        lastOfLane.put(lane, wave);
      }
      if (wave == waves.size()) {
        waves.add(new ArrayList<>());
      }
      waves.get(wave).add(place);
    }
    return waves;
  }

  private TransactionStep at(int place) {
    return statements.get(place - first);
  }

  private String alone(int place, String undo) {
    return "PLACE := %s;\n%s"
        .formatted(
            place, at(place).scripted("%sRETURN '%s %s';".formatted(undo, place, MISCOUNTED)));
  }

  /** Awaits every job even if one fails, since a job that outlasts the ROLLBACK would commit. */
  private String sideBySide(List<Integer> wave, String undo) {
    StringJoiner jobs = new StringJoiner(" ");
    StringJoiner starts = new StringJoiner("\n");
    StringJoiner waits = new StringJoiner("\n");
    StringJoiner lastWaits = new StringJoiner("\n");
    for (int place : wave) {
      jobs.add("JOB%s RESULTSET;".formatted(place));
      starts.add("PLACE := %1$s; JOB%1$s := ASYNC (\n%2$s\n);".formatted(place, at(place).sql()));
      waits.add(
          "PLACE := %1$s; AWAIT JOB%1$s;".formatted(place)
              + at(place).rowCountCheck("ANSWER := '%s %s';".formatted(place, MISCOUNTED)));
      lastWaits.add("BEGIN AWAIT JOB%s; EXCEPTION WHEN OTHER THEN NULL; END;".formatted(place));
    }
    return """
        DECLARE ANSWER VARCHAR; %s BEGIN
        BEGIN
        %s
        %s
        EXCEPTION WHEN OTHER THEN ANSWER := %s;
        %s
        END;
        IF (ANSWER IS NOT NULL) THEN %sRETURN ANSWER; END IF;
        END;"""
        .formatted(jobs, starts, waits, FAILURE, lastWaits, undo);
  }

  public static Optional<Stop> stop(@Nullable String answer) {
    if (DONE.equals(answer)) {
      return Optional.empty();
    }
    String[] words = String.valueOf(answer).split(" ", 4);
    if (words.length == 2 && words[1].equals(MISCOUNTED)) {
      return Optional.of(new Stop(Integer.parseInt(words[0]), null));
    } else if (words.length == 4 && words[1].matches("-?[0-9]{1,9}")) {
      int code = Math.abs(Integer.parseInt(words[1]));
      return Optional.of(
          new Stop(Integer.parseInt(words[0]), new SQLException(words[3], words[2], code)));
    }
    String unknown = "A transaction failed; Snowflake's query history has the details";
    return Optional.of(new Stop(-1, new SQLException(unknown)));
  }

  public static String immediate(String block) {
    return "EXECUTE IMMEDIATE "
        + (block.contains("$$") ? Sql.text(block) : "$$\n" + block + "\n$$");
  }
}
