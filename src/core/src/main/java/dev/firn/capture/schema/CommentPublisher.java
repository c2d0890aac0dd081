package dev.firn.capture.schema;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.TableComments;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TransformState;
import dev.firn.config.TableRules;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Posts the source's comments for apply. They travel beside the schemas, so that a new comment is
 * no schema change, and nothing is read, held or merged for it.
 */
public final class CommentPublisher {
  /** A table's comments then fit one Kafka record, and one statement of 1 MB. */
  private static final int CHARACTERS_PER_TABLE = 120_000;

  private static final int CHARACTERS_PER_COMMENT = 16_000;

  private final TableRules rules;
  private final PendingCaptureState state;
  private final ControlTopic controlTopic;

  /** Each table's columns at the stream's place in the log, those that are not copied included. */
  private final Map<TableId, List<String>> streamed = new HashMap<>();

  private @Nullable List<SourceTable> published;

  public CommentPublisher(TableRules rules, PendingCaptureState state, ControlTopic controlTopic) {
    this.rules = rules;
    this.state = state;
    this.controlTopic = controlTopic;
  }

  public void follow(List<SourceEvent> events) {
    for (SourceEvent event : events) {
      if (event instanceof SourceEvent.TableDefined defined) {
        streamed.put(defined.table(), names(defined.definition()));
        published = null;
      }
    }
  }

  /** Once the events that it has followed are committed. */
  @SuppressWarnings("ReferenceEquality") // See ChangeStream.catalog.
  public void publish(List<SourceTable> catalog) {
    if (catalog == published || catalog.isEmpty()) {
      return;
    }
    Map<String, TableComments> posted = controlTopic.read(ControlEntry.COMMENTS);
    Map<String, TableComments> changed = new HashMap<>();
    for (SourceTable source : catalog) {
      CapturedTable table = state.find(source.id());
      // Where the catalog is ahead of the stream, a name may have passed to a hidden column.
      if (table == null
          || !table.isCaptured()
          || !names(source).equals(streamed.get(source.id()))) {
        continue;
      }
      for (CapturedTable made :
          Stream.concat(Stream.of(table), table.derivedTables().stream()).toList()) {
        String key = made.id().key();
        TableComments comments = commentsOf(made, source);
        if (comments == null && posted.containsKey(key)) {
          controlTopic.remove(ControlEntry.COMMENTS, key);
        } else if (comments != null && !comments.equals(posted.get(key))) {
          changed.put(key, comments);
        }
      }
    }
    controlTopic.post(ControlEntry.COMMENTS, changed);
    published = catalog;
  }

  /** Null if it has none. A comment may quote its column's values, so a masked one has none. */
  private @Nullable TableComments commentsOf(CapturedTable table, SourceTable source) {
    TableSchema schema = table.captured().latest();
    if (schema == null || !rules.ruleFor(table.id()).copiesComments()) {
      return null;
    }
    TransformState steps = table.captured().transformState();
    Map<String, String> byOrigin = new HashMap<>();
    source.columns().stream()
        .filter(column -> steps == null || !steps.guarded().contains(column.name()))
        .forEach(column -> byOrigin.compute(column.name(), (name, none) -> column.comment()));
    Map<String, String> columns = new TreeMap<>();
    for (String name : schema.columnNames()) {
      columns.compute(
          name, (same, none) -> byOrigin.get(steps == null ? name : steps.origins().get(name)));
    }
    String own = table.isDerived() ? null : source.comment();
    int limit = Math.min(CHARACTERS_PER_COMMENT, CHARACTERS_PER_TABLE / (columns.size() + 1));
    boolean crowded =
        columns.values().stream().mapToLong(String::length).sum() > CHARACTERS_PER_TABLE;
    columns.replaceAll((name, text) -> shortened(text, crowded ? limit : CHARACTERS_PER_COMMENT));
    return own == null && columns.isEmpty()
        ? null
        : new TableComments(
            schema.version(), own == null ? "" : shortened(own, CHARACTERS_PER_COMMENT), columns);
  }

  private static String shortened(String comment, int limit) {
    String text = comment.replace('\0', ' ');
    if (text.length() <= limit) {
      return text;
    }
    return text.substring(
            0, Character.isLowSurrogate(text.charAt(limit - 1)) ? limit - 2 : limit - 1)
        + "…";
  }

  private static List<String> names(SourceTable table) {
    return table.columns().stream().map(SourceColumn::name).toList();
  }
}
