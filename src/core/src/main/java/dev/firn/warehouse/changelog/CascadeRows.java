package dev.firn.warehouse.changelog;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.BulkChange.CascadeRule;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.commons.io.function.Uncheck;

/**
 * The rows that cascades have in a {@link ChangeLog}: the records that land, and the rows that
 * apply derives from them, which have their record's {@code SEQ}. Part of a stored format.
 */
public final class CascadeRows {

  /** The {@code OP} of a record, whose {@code ROW_KEY} is its rule. */
  public static final String RECORD = "f";

  /** The {@code OP} of a derived row, for each row of the table that a record has changed. */
  public static final String DELETED = "fd";

  public static final String UPDATED = "fu";
  public static final String REKEYED = "fk";

  /** The {@code OP} of a derived row which says that all the others of its record are there. */
  public static final String COMPLETE = "fc";

  /** The {@code OP} of one which says that the table may be wrong until its next snapshot. */
  public static final String IN_DOUBT = "fx";

  /** The numbers that {@code BEFORE} has beside the cells. */
  public static final String CASCADE = "cascade";

  public static final String EFFECT = "effect";
  public static final String CAUSE = "cause";
  public static final String SINCE = "since";
  public static final String DEPTH = "depth";

  private static final ObjectMapper JSON = new ObjectMapper();

  private CascadeRows() {}

  public static String text(CascadeRule rule) {
    return Uncheck.get(() -> JSON.writeValueAsString(rule));
  }

  /** From their texts with commas between them. */
  public static List<CascadeRule> rules(String texts) {
    return Arrays.stream(Uncheck.get(() -> JSON.readValue("[" + texts + "]", CascadeRule[].class)))
        .sorted(Comparator.comparing(CascadeRows::text))
        .toList();
  }
}
