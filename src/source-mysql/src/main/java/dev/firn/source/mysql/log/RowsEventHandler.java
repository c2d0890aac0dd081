package dev.firn.source.mysql.log;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TextBuffer;
import dev.firn.source.CascadeStep;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.catalog.CascadePlanner;
import dev.firn.source.mysql.catalog.CatalogReconciler;
import dev.firn.source.mysql.catalog.ForeignKeyCascades;
import dev.firn.source.mysql.catalog.HiddenParentCascades;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.value.BinlogBytes;
import dev.firn.source.mysql.value.CharsetDecoders;
import dev.firn.source.mysql.value.RowDialect;
import dev.firn.source.mysql.value.RowImageDecoder;
import dev.firn.source.mysql.value.TableMapMetadata;
import dev.firn.source.mysql.value.TableMapType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns TABLE_MAP and rows events into changes. */
final class RowsEventHandler {

  private static final Logger LOG = LoggerFactory.getLogger(RowsEventHandler.class);

  private static final int TABLE_NUMBER_BYTES = 6;
  private static final int NO_FOREIGN_KEY_CHECKS = 2;
  private static final int BYTES_PER_VALUE = 16;
  private static final long BYTES_PER_STEP = 1024;
  private static final int MAX_MAPPINGS = 4096;
  private static final String UNREADABLE =
      "its rows were logged under a definition that Firn could not work out";
  private static final String METADATA_ADVICE =
      ". With binlog_row_metadata = FULL, the binlog has each row's definition";

  /** A table in a user's database. Without a decoder its rows cannot be read, or need not be. */
  private record MappedTable(
      MySqlTableName name,
      @Nullable TableId selected,
      String key,
      @Nullable RowImageDecoder decoder,
      boolean isParent,
      List<String> referenced) {}

  private record TableMapping(ByteBuffer event, @Nullable MappedTable target) {}

  private final MySqlCatalog catalog;
  private final RowDialect dialect;
  private final ForeignKeyCascades cascades;
  private final CascadePlanner planner;
  private final HiddenParentCascades hiddenParents;
  private final CharsetDecoders charsets;
  private final CatalogReconciler reconciler;
  private final EnumLabelLookup labels;
  private final Map<Long, TableMapping> mappings = new HashMap<>();
  private final TextBuffer scratch = new TextBuffer();

  RowsEventHandler(
      MySqlSession session,
      MySqlCatalog catalog,
      CharsetDecoders charsets,
      CatalogReconciler reconciler,
      EnumLabelLookup labels) {
    this.catalog = catalog;
    this.dialect = session.dialect().rows();
    this.cascades = new ForeignKeyCascades(catalog);
    this.planner = new CascadePlanner(session, catalog);
    this.hiddenParents = new HiddenParentCascades(session, catalog);
    this.charsets = charsets;
    this.reconciler = reconciler;
    this.labels = labels;
  }

  /** After any change to the catalog. Every statement maps its tables again. */
  void clearMappings() {
    mappings.clear();
  }

  void clearMappingsIfMany() {
    if (mappings.size() > MAX_MAPPINGS) {
      clearMappings();
    }
  }

  void handleTableMap(BinlogBytes in, BinlogTransaction transaction) {
    long number = in.readLittleEndian(TABLE_NUMBER_BYTES);
    in.skip(2);
    ByteBuffer event = ByteBuffer.wrap(in.readBytes(in.remaining()));
    TableMapping known = mappings.get(number);
    if (known == null || !known.event().equals(event)) {
      MappedTable target = target(new BinlogBytes(event.array()), transaction);
      mappings.put(number, new TableMapping(event, target));
    }
  }

  private @Nullable MappedTable target(BinlogBytes in, BinlogTransaction transaction) {
    MySqlTableName name = new MySqlTableName(name(in), name(in));
    MySqlTable known = catalog.find(name);
    if (known == null && catalog.tracksDatabase(name.database())) {
      reconciler.requestSoon();
    } else if (known == null
        && InformationSchemaReader.SYSTEM_DATABASES.contains(name.database())) {
      return null;
    }
    TableId selected = known != null && catalog.selects(name) ? catalog.id(known.name()) : null;
    if (known == null || (selected == null && catalog.childrenOf(name).isEmpty())) {
      return new MappedTable(name, null, name.sql(), null, false, List.of());
    }
    RowImageDecoder decoder = decoderOf(known, in, transaction);
    return new MappedTable(
        known.name(),
        selected,
        name.sql(),
        decoder,
        !catalog.childrenOf(name).isEmpty(),
        planner.referencedColumns(name));
  }

  /**
   * Where the definition is in doubt or does not fit, the event's own replaces it if it has one.
   */
  private @Nullable RowImageDecoder decoderOf(
      MySqlTable known, BinlogBytes in, BinlogTransaction transaction) {
    List<TableMapType> types = TableMapType.readAll(in, dialect);
    TableMapMetadata logged =
        dialect.logsDefinitions() ? TableMapMetadata.read(in, types, charsets) : null;
    MySqlTable described = logged == null ? null : logged.redefine(known);
    MySqlTableName name = catalog.fold(known.name());
    RowImageDecoder.LabelResolver blurred = (column, index) -> labels.label(name, column, index);
    if (!known.doubtful() && (logged == null || logged.agreeWith(known))) {
      MySqlTable labelled = described == null ? known : known.withLabelsOf(described);
      RowImageDecoder decoder = RowImageDecoder.of(labelled, types, dialect, charsets, blurred);
      if (decoder != null) {
        return decoder;
      }
    }
    MySqlTable corrected = described == null ? known.inDoubt() : described;
    if (!corrected.equals(known)) {
      MySqlCatalogEdit edit = new MySqlCatalogEdit(catalog);
      edit.replace(corrected);
      transaction.pending.add(edit.events(), catalog.takeChangedState());
      reconciler.requestSoon();
    }
    return described == null
        ? null
        : RowImageDecoder.of(described, types, dialect, charsets, blurred);
  }

  private static String name(BinlogBytes in) {
    String name = in.text((int) in.readPackedInteger(), StandardCharsets.UTF_8);
    in.skip(1);
    return name;
  }

  void handleRows(EventType type, BinlogBytes in, BinlogTransaction transaction) {
    TableMapping mapping = mappings.get(in.readLittleEndian(TABLE_NUMBER_BYTES));
    MappedTable target = mapping == null ? null : mapping.target();
    if (target == null) {
      return;
    }
    transaction.written.add(target.name());
    boolean checksKeys = (in.readLittleEndian(2) & NO_FOREIGN_KEY_CHECKS) == 0;
    if (type != EventType.WRITE_ROWS
        && type != EventType.UPDATE_ROWS
        && type != EventType.DELETE_ROWS) {
      in.skip((int) in.readLittleEndian(2) - 2);
    }
    Op op = EventType.isWrite(type) ? Op.CREATE : EventType.isDelete(type) ? Op.DELETE : Op.UPDATE;
    RowImageDecoder decoder = target.decoder();
    if (transaction.xa != null) {
      return;
    }
    if (op != Op.CREATE && checksKeys) {
      hiddenParents.reachedBy(op).forEach(transaction.snapshotReasons::putIfAbsent);
    }
    if (decoder == null) {
      if (target.selected() != null) {
        transaction.snapshotReasons.put(
            target.name(), UNREADABLE + (dialect.logsDefinitions() ? METADATA_ADVICE : ""));
      }
      if (op != Op.CREATE && !catalog.childrenOf(target.name()).isEmpty()) {
        cascade(cascades.ofAnything(target.name()), transaction);
      }
    } else if (type == EventType.PARTIAL_UPDATE_ROWS_EVENT || !hasEveryColumn(in, op)) {
      requestSnapshot(
          target.name(),
          "a session logged only a part of its rows (binlog_row_image or binlog_row_value_options)",
          transaction);
    } else {
      boolean mayCascade = op != Op.CREATE && checksKeys && target.isParent();
      if (target.selected() != null || mayCascade) {
        try {
          RowImageDecoder.Images images = decoder.new Images(in, scratch);
          while (in.remaining() > 0) {
            int start = in.position();
            Map<String, @Nullable Object> before = op == Op.CREATE ? null : images.next();
            Map<String, @Nullable Object> after = op == Op.DELETE ? null : images.next();
            if ((before == null && after == null) || !transaction.isNew(target.key())) {
              continue;
            }
            if (target.selected() != null) {
              // A system-versioned table's delete is an update that ends the row.
              Op net = before == null ? Op.CREATE : after == null ? Op.DELETE : Op.UPDATE;
              long values = decoder.width() * (net == Op.UPDATE ? 2L : 1L);
              transaction.pending.add(
                  new SourceEvent.RowChanged(
                      target.selected(), net, transaction.origin, before, after),
                  in.position() - start + values * BYTES_PER_VALUE);
            }
            if (mayCascade && before != null) {
              addCascade(target, before, after, transaction);
            }
          }
        } catch (SourceException e) {
          throw e;
        } catch (RuntimeException e) {
          // It would fail at every start, and stop all other tables. Its message may quote a value.
          LOG.debug("A row of {} could not be decoded: {}", target.name(), e.getClass());
          requestSnapshot(
              target.name(), "one of its rows in the binlog could not be decoded", transaction);
        }
      }
    }
  }

  private static boolean hasEveryColumn(BinlogBytes in, Op op) {
    int count = (int) in.readPackedInteger();
    boolean every = true;
    for (int image = op == Op.UPDATE ? 2 : 1; image > 0; image--) {
      for (int i = 0; i < count; i++) {
        every &= in.bit(in.position(), i);
      }
      in.skip((count + 7) / 8);
    }
    return every;
  }

  private void addCascade(
      MappedTable target,
      Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after,
      BinlogTransaction transaction) {
    List<CascadeStep> steps =
        planner.steps(
            target.name(),
            target.referenced(),
            before,
            after,
            transaction.snapshotReasons.keySet());
    if (!steps.isEmpty()) {
      transaction.pending.add(
          new SourceEvent.Cascaded(catalog.id(target.name()), transaction.origin, steps),
          steps.size() * BYTES_PER_STEP);
    }
  }

  /** The table's rows changed in an unknown way, so those of its children may have too. */
  void requestSnapshot(MySqlTableName name, String reason, BinlogTransaction transaction) {
    requestSnapshot(name, null, reason, transaction);
  }

  /**
   * @param assigned the columns that a statement set in existing rows; null for any change
   */
  void requestSnapshot(
      MySqlTableName name,
      @Nullable List<String> assigned,
      String reason,
      BinlogTransaction transaction) {
    MySqlTable table = catalog.find(name);
    if (table != null) {
      transaction.snapshotReasons.put(table.name(), reason);
    }
    if (assigned == null || !assigned.isEmpty()) {
      cascade(
          assigned == null ? cascades.ofAnything(name) : cascades.ofAssigning(name, assigned),
          transaction);
      hiddenParents.reachedBy(Op.DELETE).forEach(transaction.snapshotReasons::putIfAbsent);
    }
  }

  /** Any of the database's tables may have changed, including those that Firn cannot see. */
  void requestSnapshotOfDatabase(String database, String reason, BinlogTransaction transaction) {
    if (!InformationSchemaReader.SYSTEM_DATABASES.contains(database)) {
      catalog.tablesOf(database).forEach(name -> requestSnapshot(name, reason, transaction));
      hiddenParents.reachedBy(Op.DELETE).forEach(transaction.snapshotReasons::putIfAbsent);
    }
  }

  private static void cascade(Set<MySqlTableName> reached, BinlogTransaction transaction) {
    reached.forEach(child -> transaction.snapshotReasons.putIfAbsent(child, CascadeStep.REASON));
  }
}
