package dev.firn.source.mysql.ddl;

import dev.firn.change.BulkChange;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.catalog.PartitionFilter;
import dev.firn.source.mysql.catalog.Partitioning;
import dev.firn.source.mysql.connection.MySqlSqlText;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What an ALTER TABLE does to partitions, whose rows come and go without row events. It is read
 * from the text, since the grammar lacks many of these clauses.
 *
 * @param names none for ALL
 * @param ends of the ranges that it adds, if each is a plain number
 * @param listed the values of the lists that it makes, where they are literals; null without lists
 */
record PartitionCommand(
    Verb verb, List<String> names, List<String> ends, @Nullable Set<String> listed) {
  enum Verb {
    ADD,
    DROP,
    TRUNCATE,
    EXCHANGE,
    REORGANIZE,
    REPARTITION,
    /** Leaves each partition that there is with its bounds and its rows. */
    OTHER
  }

  private static final String IN_NAME = "[\\w$\\P{ASCII}]";
  private static final Pattern NAME = Pattern.compile(MySqlSqlText.QUOTED + "|" + IN_NAME + "+");
  private static final Pattern REPARTITIONS =
      Pattern.compile("(?i)\\b(?:PARTITION\\s+BY|REMOVE\\s+PARTITIONING)(?!%s)".formatted(IN_NAME));
  private static final Pattern COMMAND =
      Pattern.compile(
          "(?i)\\b(DROP|TRUNCATE|EXCHANGE|REORGANIZE)\\s+PARTITION(?!%1$s)\\s*(?:(?:NO_WRITE_TO_BINLOG|LOCAL)\\s+(?!INTO\\b|WITH\\b|,))?((?:%2$s)(?:\\s*,\\s*(?:%2$s))*+)?"
              .formatted(IN_NAME, NAME));

  private static final Pattern ADDITION =
      Pattern.compile("(?is)\\bADD\\s+PARTITION(?!%s)(.*)".formatted(IN_NAME));
  private static final Pattern PLAIN_RANGE =
      Pattern.compile(
          "(?i)PARTITION\\s*(%s)\\s*VALUES\\s+LESS\\s+THAN\\s*\\(\\s*(0|-?[1-9]\\d{0,17})\\s*\\)"
              .formatted(NAME));

  private static final Pattern HAS_LIST = Pattern.compile("(?i)\\bVALUES\\s+IN\\b");
  private static final Pattern LISTED =
      Pattern.compile(
          "%1$s|\\((?:(?:%1$s),?)++\\)".formatted("-?\\d++|NULL|" + MySqlSqlText.QUOTED));
  private static final Pattern PLAIN_LIST =
      Pattern.compile("(?i)VALUESIN\\(((?:%1$s)(?:,(?:%1$s))*+)\\)".formatted(LISTED));

  private static final String NO_BOUNDS = ", whose bounds were not known or are a hash's";
  private static final String NO_FILTER = ", and Snowflake cannot tell its rows by their values";

  static PartitionCommand of(String sql) {
    MySqlSqlText.Masked masked = MySqlSqlText.mask(sql);
    Matcher addition = ADDITION.matcher(masked.text());
    Matcher command = COMMAND.matcher(masked.text());
    if (REPARTITIONS.matcher(masked.text()).find()) {
      return new PartitionCommand(Verb.REPARTITION, List.of(), List.of(), null);
    } else if (addition.find()) {
      return adding(addition.group(1), masked);
    } else if (!command.find()) {
      return new PartitionCommand(Verb.OTHER, List.of(), List.of(), null);
    }
    String names = command.group(2);
    return new PartitionCommand(
        Verb.valueOf(command.group(1).toUpperCase(Locale.ROOT)),
        names == null || names.equalsIgnoreCase("ALL")
            ? List.of()
            : NAME.matcher(names)
                .results()
                .map(name -> MySqlSqlText.unquote(masked.unmask(name.group())))
                .toList(),
        List.of(),
        HAS_LIST.matcher(masked.text()).find() ? listedIn(masked) : null);
  }

  private static Set<String> listedIn(MySqlSqlText.Masked masked) {
    return PLAIN_LIST
        .matcher(masked.text().replaceAll("\\s", ""))
        .results()
        .flatMap(list -> LISTED.matcher(list.group(1)).results())
        .map(value -> masked.unmask(value.group()))
        .collect(Collectors.toSet());
  }

  /** The server silently deletes the rows whose value a reorganized list no longer has. */
  private boolean mayDropValues(Optional<Partitioning> former) {
    return listed != null
        && former
            .filter(
                some ->
                    some.partitions().stream()
                        .map(
                            each ->
                                listedIn(MySqlSqlText.mask("VALUES IN (" + each.values() + ")")))
                        .allMatch(values -> !values.isEmpty() && listed.containsAll(values)))
            .isEmpty();
  }

  private static PartitionCommand adding(String definitions, MySqlSqlText.Masked masked) {
    List<MatchResult> ranges =
        PLAIN_RANGE.matcher(definitions).replaceAll("").matches("[\\s,();]*")
            ? PLAIN_RANGE.matcher(definitions).results().toList()
            : List.of();
    return new PartitionCommand(
        Verb.ADD,
        ranges.stream().map(range -> MySqlSqlText.unquote(masked.unmask(range.group(1)))).toList(),
        ranges.stream().map(range -> range.group(2)).toList(),
        null);
  }

  /** Follows the statement's other clauses, which have made the one table of the other. */
  void apply(MySqlTable before, MySqlTable altered, MySqlCatalog catalog, MySqlCatalogEdit edit) {
    Partitioning known = before.partitioning();
    if (known != null
        && known.columns().stream()
            .allMatch(name -> before.column(name).equals(altered.column(name)))) {
      edit.update(altered.withPartitioning(after(known)));
    }
    if (!catalog.selects(before.name())) {
      return;
    }
    TableId id = catalog.id(before.name());
    Optional<Partitioning> named = Optional.ofNullable(known).flatMap(all -> all.only(names));
    Optional<RowFilter> filter = named.flatMap(some -> PartitionFilter.of(some, before));
    String obstacle = named.isPresent() ? NO_FILTER : NO_BOUNDS;
    if (verb == Verb.TRUNCATE && names.isEmpty()) {
      edit.changeRows(origin -> new SourceEvent.Truncated(id, origin));
    } else if (verb == Verb.TRUNCATE || verb == Verb.DROP) {
      String cause = "a partition was dropped or truncated";
      edit.changeRows(
          origin ->
              filter.isPresent()
                  ? new SourceEvent.BulkChanged(id, origin, BulkChange.remove(filter.get()), cause)
                  : new SourceEvent.SnapshotNeeded(id, cause + obstacle, new ReadExtent.Keys()));
    } else if (verb == Verb.REORGANIZE && mayDropValues(named)) {
      String cause = "a partition was reorganized, and may have lost some of its values";
      edit.changeRows(origin -> new SourceEvent.SnapshotNeeded(id, cause, new ReadExtent.Keys()));
    } else if (verb == Verb.EXCHANGE) {
      String cause = "a partition was exchanged";
      if (filter.isEmpty()) {
        ReadExtent extent = named.isPresent() ? new ReadExtent.Keys() : new ReadExtent.Whole();
        edit.changeRows(origin -> new SourceEvent.SnapshotNeeded(id, cause + obstacle, extent));
      }
      named
          .map(one -> new ReadExtent.Part(filter.orElse(null), SourceStateJson.write(one)))
          .ifPresent(
              part -> edit.changeRows(origin -> new SourceEvent.SnapshotNeeded(id, cause, part)));
    }
  }

  private @Nullable Partitioning after(Partitioning known) {
    return switch (verb) {
      case ADD -> known.afterAdding(names, ends);
      case DROP -> known.afterDropping(names);
      case REORGANIZE -> known.without(names);
      case REPARTITION -> null;
      case TRUNCATE, EXCHANGE, OTHER -> known;
    };
  }
}
