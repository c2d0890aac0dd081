package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.MetadataTopic;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Carries out one COPY INTO a table, as a statement or for a pipe. */
final class CopyExecutor {
  private static final Duration REMEMBERED = Duration.ofDays(64);
  private static final MetadataTopic<Truncation> TRUNCATED =
      new MetadataTopic<>("truncated", Truncation.class);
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

  private final OpenTransaction transaction;
  private final SessionContext context;
  private final SqlStatement.Copy copy;
  private final FileCommands files;
  private final CatalogObject stage;
  private final CatalogObject table;
  private final FileFormat format;

  CopyExecutor(OpenTransaction transaction, SessionContext context, SqlStatement.Copy copy) {
    this.store = transaction.store();
    this.transaction = transaction;
    this.context = context;
    this.copy = copy;
    this.files = new FileCommands(store, context);
    this.table =
        context
            .access(store.catalog())
            .get(ObjectKind.TABLE, context.qualify(copy.table(), 3), "INSERT");
    this.stage = files.holder(copy.from(), "READ");
    if (table.kind() != ObjectKind.TABLE
        || (stage.kind() == ObjectKind.TABLE && stage.id() != table.id())) {
      throw SqlError.invalid("COPY loads only a table, and not from the stage of another table.");
    }
    this.format = FileFormat.of(copy, stage);
    if (format.csv()) {
      CsvFileReader.check(copy, table, transaction.translator(context));
    } else {
      JsonFileReader.check(copy, table, transaction.translator(context));
    }
  }

  static void forgetLoads(OpenTransaction transaction, CatalogObject table) {
    transaction.metadata().put(table, TRUNCATED, "", new Truncation(System.currentTimeMillis()));
  }

  CatalogObject table() {
    return table;
  }

  /** The caller holds the table's lock for COPY, so no other statement loads the same files. */
  List<CatalogColumn> run(StatementListener listener) {
    String onError = copy.options().getOrDefault("ON_ERROR", "ABORT_STATEMENT");
    List<String> paths =
        copy.files().isEmpty()
            ? files.matching(stage, copy.from(), copy.options().get("PATTERN")).stream()
                .map(StageFiles.StagedFile::path)
                .toList()
            : copy.files().stream().map(copy.from()::resolve).distinct().toList();
    Map<String, FileLoad> loads = new LinkedHashMap<>();
    try (CopyFileReader reader = reader()) {
      for (String path : paths) {
        Optional<byte[]> content = content(path);
        FileLoad file = FileLoad.queued(path, null);
        String key = stage.id() + "/" + path + " " + content.map(format::checksum).orElse("");
        if (copy.flag("FORCE") || !wasLoaded(key)) {
          loads.put(key, load(reader, file, content, onError));
        } else if (!copy.files().isEmpty()) {
          loads.put(
              key, file.ended(FileLoad.Status.LOAD_SKIPPED, 0, 0, 1, "File was loaded before."));
        }
      }
      reader.keep();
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
  FileLoad runFor(FileLoad queued) {
    try (CopyFileReader reader = reader()) {
      Optional<byte[]> content = content(copy.from().resolve(queued.path()));
      FileLoad load =
          load(reader, queued, content, copy.options().getOrDefault("ON_ERROR", "SKIP_FILE"));
      reader.keep();
      return load;
    }
  }

  private Optional<byte[]> content(String path) {
    return store.stages().find(stage, path).flatMap(StageFiles::content);
  }

  private void finish(String key, FileLoad load) {
    if (load.status() != FileLoad.Status.LOAD_SKIPPED) {
      transaction.metadata().put(table, FileLoad.DONE, key, load);
    }
    if (copy.flag("PURGE")
        && (load.status() == FileLoad.Status.LOADED
            || load.status() == FileLoad.Status.PARTIALLY_LOADED)) {
      transaction.afterCommit(
          () -> store.stages().find(stage, load.path()).ifPresent(store.stages()::remove));
    }
  }

  private FileLoad load(
      CopyFileReader reader, FileLoad file, Optional<byte[]> content, String onError) {
    String location = "stages/" + stage.id() + "/";
    if (content.isPresent() && !store.stages().failsThisFile()) {
      return reader.load(file.found(location, content.get().length), content.get(), onError);
    }
    String problem =
        "Remote file '%s' %s."
            .formatted(
                file.path(), content.isEmpty() ? "was not found" : "failed by an injected fault");
    if (onError.equals("ABORT_STATEMENT")) {
      throw new SqlError(100112, "22000", problem);
    }
    return file.found(location, 0).ended(FileLoad.Status.LOAD_FAILED, 0, 0, 1, problem);
  }

  private boolean wasLoaded(String key) {
    ObjectMetadata metadata = transaction.metadata();
    long since =
        metadata.find(table, TRUNCATED, "", Instant.EPOCH).map(Truncation::atMillis).orElse(0L);
    return metadata
        .find(table, FileLoad.DONE, key, Instant.now().minus(REMEMBERED))
        .filter(load -> load.status() != FileLoad.Status.LOAD_FAILED && load.atMillis() > since)
        .isPresent();
  }

  private CopyFileReader reader() {
    return format.csv()
        ? new CsvFileReader(transaction, context, copy, table, format)
        : new JsonFileReader(transaction, context, copy, table, format);
  }
}
