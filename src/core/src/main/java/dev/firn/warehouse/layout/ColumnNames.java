package dev.firn.warehouse.layout;

import static java.util.stream.Collectors.toSet;

import dev.firn.config.LetterCase;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Chooses the warehouse's name for each column. A name once given stays for as long as it can. */
public final class ColumnNames {

  private static final int MAX_LENGTH = 255;
  private static final String STAGED = "_FIRN_NEW_";
  private static final Pattern NUMBERED = Pattern.compile(".*(_[0-9]+)", Pattern.DOTALL);
  private static final Set<String> NEVER_A_COLUMN =
      Set.of(
          "CONSTRAINT",
          "CURRENT_DATE",
          "CURRENT_ROLE",
          "CURRENT_TIME",
          "CURRENT_TIMESTAMP",
          "CURRENT_USER",
          "LOCALTIME",
          "LOCALTIMESTAMP");
  private static final Set<String> OWN =
      Arrays.stream(MetadataColumn.values()).map(MetadataColumn::sql).collect(toSet());

  private final LetterCase letterCase;
  private final Map<Integer, String> names = new HashMap<>();
  private final Set<String> taken = new HashSet<>(OWN);

  private ColumnNames(LetterCase letterCase) {
    this.letterCase = letterCase;
  }

  /**
   * The name for each column, by id.
   *
   * @param renamed the ids of the columns that the source has renamed since they were last named
   * @param userColumns the names of the table's columns that are not Firn's
   */
  static Map<Integer, String> choose(
      List<TargetColumn> slots,
      Set<Integer> renamed,
      Set<String> userColumns,
      LetterCase letterCase) {
    ColumnNames chosen = new ColumnNames(letterCase);
    List<TargetColumn> live = slots.stream().filter(TargetColumn::live).toList();
    List<TargetColumn> dropped = slots.stream().filter(slot -> !slot.live()).toList();

    live.stream()
        .filter(slot -> chosen.suits(slot, renamed))
        .forEach(slot -> chosen.offer(slot, slot.name()));
    // In snake case, AUTHOR_ID means author_id rather than authorId, as it does in upper case.
    live.stream()
        .filter(slot -> chosen.plain(slot).equalsIgnoreCase(slot.sourceName()))
        .forEach(slot -> chosen.offer(slot, chosen.plain(slot)));
    live.forEach(slot -> chosen.offer(slot, chosen.plain(slot)));
    // Only a column's own name may take over someone else's column, or push a dropped one aside.
    chosen.taken.addAll(userColumns);
    dropped.stream()
        .filter(slot -> !slot.name().isEmpty())
        .forEach(slot -> chosen.offer(slot, slot.name()));
    live.forEach(slot -> chosen.number(slot, ""));
    dropped.forEach(slot -> chosen.offer(slot, chosen.plain(slot)));
    dropped.forEach(slot -> chosen.offer(slot, truncated(chosen.plain(slot), "_OLD")));
    dropped.forEach(slot -> chosen.number(slot, "_OLD"));
    return chosen.names;
  }

  /** The name under which a column is filled while another still has its own. */
  static String staged(TargetColumn slot) {
    return STAGED + slot.since() + "_" + slot.id();
  }

  /** The name and the suffix, with as much of the name as Snowflake has room for. */
  static String truncated(String name, String suffix) {
    int room = MAX_LENGTH - suffix.length();
    boolean tooLong = name.codePointCount(0, name.length()) > room;
    return (tooLong ? name.substring(0, name.offsetByCodePoints(0, room)) : name) + suffix;
  }

  private String plain(TargetColumn slot) {
    return plain(slot.sourceName(), letterCase);
  }

  /** The name for a column that collides with no other. */
  public static String plain(String sourceName, LetterCase letterCase) {
    String name = letterCase.spell(sourceName);
    String upper = name.toUpperCase(Locale.ROOT);
    return truncated(
        NEVER_A_COLUMN.contains(upper) || upper.startsWith(STAGED) ? "_" + name : name, "");
  }

  private boolean suits(TargetColumn slot, Set<Integer> renamed) {
    Matcher numbered = NUMBERED.matcher(slot.name());
    return slot.name().equals(plain(slot))
        || (!renamed.contains(slot.id())
            && numbered.matches()
            && slot.name().equals(truncated(plain(slot), numbered.group(1))));
  }

  private void offer(TargetColumn slot, String name) {
    if (!names.containsKey(slot.id()) && !name.startsWith(STAGED) && taken.add(name)) {
      names.put(slot.id(), name);
    }
  }

  private void number(TargetColumn slot, String infix) {
    for (int number = 2; !names.containsKey(slot.id()); number++) {
      offer(slot, truncated(plain(slot), infix + "_" + number));
    }
  }
}
