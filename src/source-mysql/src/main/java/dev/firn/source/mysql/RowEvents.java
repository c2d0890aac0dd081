package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns TABLE_MAP and rows events into changes. */
final class RowEvents {

  private static final Logger LOG = LoggerFactory.getLogger(RowEvents.class);

  private static final int TABLE_NUMBER_BYTES = 6;
  private static final int NO_FOREIGN_KEY_CHECKS = 2;
  private static final int BYTES_PER_VALUE = 64;
  private static final int MOST_REMEMBERED = 4096;
  private static final String UNREADABLE =
      "its rows were logged under a definition that Firn could not work out. With binlog_row_metadata = FULL, the binlog has each row's definition";

  /** A table in a user's database. Without a layout its rows cannot be read, or need not be. */
  private record Target(
      TableName name,
      @Nullable TableId selected,
      String key,
      @Nullable RowLayout layout,
      Set<TableName> reachedByDelete,
      Map<String, Set<TableName>> reachedByUpdate) {}

  private record Mapping(ByteBuffer event, @Nullable Target target) {}

  private final Catalog catalog;
  private final Cascades cascades;
  private final UnseenCascades unseen;
  private final Charsets charsets;
  private final CatalogAudit audit;
  private final MemberLookup members;
  private final Map<Long, Mapping> mappings = new HashMap<>();

  RowEvents(
      Server server, Catalog catalog, Charsets charsets, CatalogAudit audit, MemberLookup members) {
    this.catalog = catalog;
    this.cascades = new Cascades(catalog);
    this.unseen = new UnseenCascades(server, catalog);
    this.charsets = charsets;
    this.audit = audit;
    this.members = members;
  }

  /** After any change to the catalog. Every statement maps its tables again. */
  void forget() {
    mappings.clear();
  }

  void forgetIfMany() {
    if (mappings.size() > MOST_REMEMBERED) {
      forget();
    }
  }

  void map(Bytes in, Transaction transaction) {
    long number = in.littleEndian(TABLE_NUMBER_BYTES);
    in.skip(2);
    byte[] event = in.take(in.remaining());
    Mapping known = mappings.get(number);
    if (known == null || !known.event().equals(ByteBuffer.wrap(event))) {
      mappings.put(
          number, new Mapping(ByteBuffer.wrap(event), target(new Bytes(event), transaction)));
    }
  }

  private @Nullable Target target(Bytes in, Transaction transaction) {
    TableName name = new TableName(name(in), name(in));
    TableDefinition known = catalog.find(name);
    if (known == null && catalog.follows(name.database())) {
      audit.want();
    } else if (known == null && LiveCatalog.SYSTEM_DATABASES.contains(name.database())) {
      return null;
    }
    TableId selected = known != null && catalog.selects(name) ? catalog.id(known.name()) : null;
    if (known == null || (selected == null && catalog.childrenOf(name).isEmpty())) {
      return new Target(name, null, name.sql(), null, Set.of(), Map.of());
    }
    RowLayout layout = layout(known, in, transaction);
    Map<String, Set<TableName>> reachedByUpdate = new HashMap<>();
    for (ColumnDefinition column : Objects.requireNonNull(catalog.find(name)).columns()) {
      reachedByUpdate.put(column.name(), cascades.ofUpdate(name, List.of(column.name())));
    }
    reachedByUpdate.values().removeIf(Set::isEmpty);
    return new Target(
        known.name(), selected, name.sql(), layout, cascades.ofDelete(name), reachedByUpdate);
  }

  /**
   * Where the definition is in doubt or does not fit, the event's own replaces it if it has one.
   */
  private @Nullable RowLayout layout(TableDefinition known, Bytes map, Transaction transaction) {
    List<TableMapType> types = TableMapType.readAll(map);
    LoggedColumns logged = LoggedColumns.read(map, types, charsets);
    TableDefinition described = logged == null ? null : logged.redefine(known);
    TableName name = catalog.fold(known.name());
    RowLayout.BlurredLabels blurred = (column, index) -> members.label(name, column, index);
    if (!known.doubtful() && (logged == null || logged.agreeWith(known))) {
      TableDefinition labelled = described == null ? known : known.withLabelsOf(described);
      RowLayout layout = RowLayout.of(labelled, types, charsets, blurred);
      if (layout != null) {
        return layout;
      }
    }
    TableDefinition corrected = described == null ? known.inDoubt() : described;
    if (!corrected.equals(known)) {
      CatalogEdit edit = new CatalogEdit(catalog);
      edit.replace(corrected);
      transaction.delivery.add(edit.events(), catalog.takeNotes());
      audit.want();
    }
    return described == null ? null : RowLayout.of(described, types, charsets, blurred);
  }

  private static String name(Bytes in) {
    String name = in.text((int) in.packed(), StandardCharsets.UTF_8);
    in.skip(1);
    return name;
  }

  void rows(EventType type, Bytes in, Transaction transaction) {
    Mapping mapping = mappings.get(in.littleEndian(TABLE_NUMBER_BYTES));
    Target target = mapping == null ? null : mapping.target();
    if (target == null) {
      return;
    }
    transaction.written.add(target.name());
    boolean checksKeys = (in.littleEndian(2) & NO_FOREIGN_KEY_CHECKS) == 0;
    if (type != EventType.WRITE_ROWS
        && type != EventType.UPDATE_ROWS
        && type != EventType.DELETE_ROWS) {
      in.skip((int) in.littleEndian(2) - 2);
    }
    Op op = EventType.isWrite(type) ? Op.CREATE : EventType.isDelete(type) ? Op.DELETE : Op.UPDATE;
    RowLayout layout = target.layout();
    if (transaction.xa != null) {
      return;
    }
    if (op != Op.CREATE && checksKeys) {
      unseen.reachedBy(op).forEach(transaction.stale::putIfAbsent);
    }
    if (layout == null) {
      if (target.selected() != null) {
        transaction.stale.put(target.name(), UNREADABLE);
      }
      if (op != Op.CREATE && !catalog.childrenOf(target.name()).isEmpty()) {
        cascade(cascades.ofAnything(target.name()), transaction);
      }
    } else if (type == EventType.PARTIAL_UPDATE_ROWS_EVENT || !hasEveryColumn(in, op)) {
      spoil(
          target.name(),
          "a session logged only a part of its rows (binlog_row_image or binlog_row_value_options)",
          transaction);
    } else {
      if (op == Op.DELETE && checksKeys) {
        cascade(target.reachedByDelete(), transaction);
      }
      if (target.selected() != null || (op == Op.UPDATE && !target.reachedByUpdate().isEmpty())) {
        try {
          while (in.remaining() > 0) {
            row(target, layout, op, in, checksKeys, transaction);
          }
        } catch (SourceException e) {
          throw e;
        } catch (RuntimeException e) {
          // It would fail at every start, and stop all other tables. Its message may quote a value.
          LOG.debug("A row of {} could not be decoded: {}", target.name(), e.getClass());
          spoil(target.name(), "one of its rows in the binlog could not be decoded", transaction);
        }
      }
    }
  }

  private static boolean hasEveryColumn(Bytes in, Op op) {
    int count = (int) in.packed();
    boolean every = true;
    for (int image = op == Op.UPDATE ? 2 : 1; image > 0; image--) {
      for (int i = 0; i < count; i++) {
        every &= in.bit(in.position(), i);
      }
      in.skip((count + 7) / 8);
    }
    return every;
  }

  private void row(
      Target target,
      RowLayout layout,
      Op op,
      Bytes in,
      boolean checksKeys,
      Transaction transaction) {
    int start = in.position();
    Map<String, @Nullable Object> before = op == Op.CREATE ? null : layout.read(in);
    Map<String, @Nullable Object> after = op == Op.DELETE ? null : layout.read(in);
    if (before != null && after != null && checksKeys) {
      target
          .reachedByUpdate()
          .forEach(
              (column, reached) -> {
                if (!Objects.equals(before.get(column), after.get(column))) {
                  cascade(reached, transaction);
                }
              });
    }
    TableId id = target.selected();
    if (id != null && transaction.isNew(target.key())) {
      long values = layout.width() * (op == Op.UPDATE ? 2L : 1L);
      transaction.delivery.add(
          new SourceEvent.RowChanged(id, op, transaction.origin, before, after),
          2L * (in.position() - start) + values * BYTES_PER_VALUE);
    }
  }

  /** The table's rows changed in an unknown way, so those of its children may have too. */
  void spoil(TableName name, String reason, Transaction transaction) {
    TableDefinition table = catalog.find(name);
    if (table != null) {
      transaction.stale.put(table.name(), reason);
    }
    cascade(cascades.ofAnything(name), transaction);
    unseen.reachedBy(Op.DELETE).forEach(transaction.stale::putIfAbsent);
  }

  /** Any of the database's tables may have changed, including those that Firn cannot see. */
  void spoilDatabase(String database, String reason, Transaction transaction) {
    if (!LiveCatalog.SYSTEM_DATABASES.contains(database)) {
      catalog.tablesOf(database).forEach(name -> spoil(name, reason, transaction));
      unseen.reachedBy(Op.DELETE).forEach(transaction.stale::putIfAbsent);
    }
  }

  private static void cascade(Set<TableName> reached, Transaction transaction) {
    reached.forEach(child -> transaction.stale.putIfAbsent(child, Cascades.REASON));
  }
}
