package dev.firn.standin.engine.ingest;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoadRecord;
import dev.firn.standin.catalog.RolePrivileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.engine.DuckDbConnection;
import dev.firn.standin.engine.ObjectMetadata;
import dev.firn.standin.engine.OpenTransaction;
import dev.firn.standin.engine.StatementListener;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ParsedStatement;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.StatementTranslator;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** Carries out one COPY INTO a table, as a statement or for a pipe. */
public final class CopyExecutor {
  private static final Duration REMEMBERED = Duration.ofDays(64);
  private static final String TRUNCATED = "truncated";
  private static final List<CatalogColumn> RESULT =
      List.of(
          CatalogColumn.of(1, "file", SqlType.TEXT),
          CatalogColumn.of(2, "status", SqlType.TEXT),
          CatalogColumn.of(3, "rows_parsed", SqlType.COUNT),
          CatalogColumn.of(4, "rows_loaded", SqlType.COUNT),
          CatalogColumn.of(5, "error_limit", SqlType.COUNT),
          CatalogColumn.of(6, "errors_seen", SqlType.COUNT),
          CatalogColumn.of(7, "first_error", SqlType.TEXT),
          CatalogColumn.of(8, "first_error_line", SqlType.COUNT),
          CatalogColumn.of(9, "first_error_character", SqlType.COUNT),
          CatalogColumn.of(10, "first_error_column_name", SqlType.TEXT));

  /** When a table last forgot its loads. */
  record Truncation(long atMillis) {}

  private final AccountStore store;
  private final DuckDbConnection duckDb;
  private final OpenTransaction transaction;
  private final SessionContext context;
  private final ParsedStatement.Copy copy;
  private final FileCommands files;
  private final CatalogObject stage;
  private final CatalogObject table;

  public CopyExecutor(
      AccountStore store,
      DuckDbConnection duckDb,
      OpenTransaction transaction,
      SessionContext context,
      ParsedStatement.Copy copy) {
    this.store = store;
    this.duckDb = duckDb;
    this.transaction = transaction;
    this.context = context;
    this.copy = copy;
    this.files = new FileCommands(store, context);
    this.table =
        new RolePrivileges(store.catalog(), context.role())
            .get(ObjectKind.TABLE, context.qualify(copy.table(), 3), "INSERT");
    this.stage = files.holder(copy.from(), "READ");
    if (table.kind() != ObjectKind.TABLE
        || (stage.kind() == ObjectKind.TABLE && stage.id() != table.id())) {
      throw SqlError.invalid("COPY loads only a table, and not from the stage of another table.");
    }
    CopyFileReader.check(copy, table, stage, translator());
  }

  public static void forgetLoads(OpenTransaction transaction, CatalogObject table) {
    transaction.metadata().put(table, TRUNCATED, "", new Truncation(System.currentTimeMillis()));
  }

  public CatalogObject table() {
    return table;
  }

  /** The caller holds the table's lock for COPY, so no other statement loads the same files. */
  public List<CatalogColumn> run(StatementListener listener) {
    String onError = copy.options().getOrDefault("ON_ERROR", "ABORT_STATEMENT");
    List<String> paths =
        copy.files().isEmpty()
            ? files.matching(stage, copy.from(), copy.options().get("PATTERN")).stream()
                .map(StageFiles.StagedFile::path)
                .toList()
            : copy.files().stream().map(copy.from()::resolve).distinct().toList();
    Map<String, FileLoadRecord> loads = new LinkedHashMap<>();
    try (CopyFileReader loader = loader()) {
      for (String path : paths) {
        Optional<byte[]> content = store.stages().find(stage, path).flatMap(StageFiles::content);
        FileLoadRecord file = FileLoadRecord.queued(path, null);
        String key = stage.id() + "/" + path + " " + content.map(DigestUtils::md5Hex).orElse("");
        if (copy.flag("FORCE") || !wasLoaded(key)) {
          loads.put(key, load(loader, file, content, onError));
        } else if (!copy.files().isEmpty()) {
          loads.put(
              key,
              file.ended(FileLoadRecord.Status.LOAD_SKIPPED, 0, 0, 1, "File was loaded before."));
        }
      }
      transaction.add(loader.change());
    }
    if (loads.isEmpty()) {
      listener.row(List.of("Copy executed with 0 files processed."));
      return List.of(CatalogColumn.of(1, "status", SqlType.TEXT));
    }
    loads.forEach(
        (key, load) -> {
          finish(key, load);
          long limit = onError.equals("CONTINUE") ? load.rowsParsed() : 1;
          listener.row(
              Arrays.<@Nullable String>asList(
                  FileCommands.shown(stage, load.path()),
                  load.status().name(),
                  String.valueOf(load.rowsParsed()),
                  String.valueOf(load.rowsLoaded()),
                  String.valueOf(limit),
                  String.valueOf(load.errors()),
                  load.firstError(),
                  null,
                  null,
                  null));
        });
    return RESULT;
  }

  /** A pipe's load of one file, whose path is relative to the place that the pipe reads. */
  FileLoadRecord runFor(FileLoadRecord queued) {
    try (CopyFileReader loader = loader()) {
      Optional<byte[]> content =
          store
              .stages()
              .find(stage, copy.from().resolve(queued.path()))
              .flatMap(StageFiles::content);
      FileLoadRecord load =
          load(loader, queued, content, copy.options().getOrDefault("ON_ERROR", "SKIP_FILE"));
      transaction.add(loader.change());
      return load;
    }
  }

  private void finish(String key, FileLoadRecord load) {
    if (load.status() != FileLoadRecord.Status.LOAD_SKIPPED) {
      transaction.metadata().put(table, FileLoadRecord.DONE, key, load);
    }
    if (copy.flag("PURGE")
        && (load.status() == FileLoadRecord.Status.LOADED
            || load.status() == FileLoadRecord.Status.PARTIALLY_LOADED)) {
      transaction.afterCommit(
          () -> store.stages().find(stage, load.path()).ifPresent(store.stages()::remove));
    }
  }

  private FileLoadRecord load(
      CopyFileReader loader, FileLoadRecord file, Optional<byte[]> content, String onError) {
    String location = "stages/" + stage.id() + "/";
    if (content.isPresent()) {
      return loader.load(file.found(location, content.get().length), content.get(), onError);
    }
    String problem = "Remote file '" + file.path() + "' was not found.";
    if (onError.equals("ABORT_STATEMENT")) {
      throw new SqlError(100112, "22000", problem);
    }
    return file.found(location, 0).ended(FileLoadRecord.Status.LOAD_FAILED, 0, 0, 1, problem);
  }

  private boolean wasLoaded(String key) {
    ObjectMetadata metadata = transaction.metadata();
    long since =
        metadata
            .find(table, TRUNCATED, "", Instant.EPOCH, Truncation.class)
            .map(Truncation::atMillis)
            .orElse(0L);
    return metadata
        .find(
            table, FileLoadRecord.DONE, key, Instant.now().minus(REMEMBERED), FileLoadRecord.class)
        .filter(
            load -> load.status() != FileLoadRecord.Status.LOAD_FAILED && load.atMillis() > since)
        .isPresent();
  }

  private CopyFileReader loader() {
    return new CopyFileReader(duckDb, copy, table, stage, context, this::translator);
  }

  private StatementTranslator translator() {
    return new StatementTranslator(store.catalog(), context, transaction);
  }
}
