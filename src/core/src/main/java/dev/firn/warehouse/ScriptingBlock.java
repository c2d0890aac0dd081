package dev.firn.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
      int size = bytes(Sql.text(statements.get(i).sql())) + BYTES_AROUND;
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
    for (int i = 0; i < statements.size(); i++) {
      TransactionStep statement = statements.get(i);
      lines.add("PLACE := %s;".formatted(first + i));
      lines.add(statement.scripted("%sRETURN '%s %s';".formatted(undo, first + i, MISCOUNTED)));
    }
    if (whole) {
      lines.addAll(List.of("PLACE := -1;", "COMMIT;"));
    }
    lines.add("RETURN '%s';".formatted(DONE));
    lines.add(
        "EXCEPTION WHEN OTHER THEN %sRETURN PLACE || ' ' || SQLCODE || ' ' || SQLSTATE || ' ' || SQLERRM;"
            .formatted(undo));
    lines.add("END");
    return immediate(String.join("\n", lines));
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
