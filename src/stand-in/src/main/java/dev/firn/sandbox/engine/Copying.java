package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Load;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Translator;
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
final class Copying {
  private static final Duration REMEMBERED = Duration.ofDays(64);
  private static final String TRUNCATED = "truncated";
  private static final List<Column> RESULT =
      List.of(
          Column.of(1, "file", Type.TEXT),
          Column.of(2, "status", Type.TEXT),
          Column.of(3, "rows_parsed", Type.COUNT),
          Column.of(4, "rows_loaded", Type.COUNT),
          Column.of(5, "error_limit", Type.COUNT),
          Column.of(6, "errors_seen", Type.COUNT),
          Column.of(7, "first_error", Type.TEXT),
          Column.of(8, "first_error_line", Type.COUNT),
          Column.of(9, "first_error_character", Type.COUNT),
          Column.of(10, "first_error_column_name", Type.TEXT));

  /** When a table last forgot its loads. */
  record Truncation(long atMillis) {}

  private final Store store;
  private final Link link;
  private final Transaction transaction;
  private final Context context;
  private final Statement.Copy copy;
  private final FileCommands files;
  private final Entry stage;
  private final Entry table;

  Copying(Store store, Link link, Transaction transaction, Context context, Statement.Copy copy) {
    this.store = store;
    this.link = link;
    this.transaction = transaction;
    this.context = context;
    this.copy = copy;
    this.files = new FileCommands(store, context);
    this.table =
        new Access(store.catalog(), context.role())
            .get(ObjectKind.TABLE, context.qualify(copy.table(), 3), "INSERT");
    this.stage = files.holder(copy.from(), "READ");
    if (table.kind() != ObjectKind.TABLE
        || (stage.kind() == ObjectKind.TABLE && stage.id() != table.id())) {
      throw SqlError.invalid("COPY loads only a table, and not from the stage of another table.");
    }
    FileLoader.check(copy, table, stage, translator());
  }

  static void forgetLoads(Transaction transaction, Entry table) {
    transaction.notes().put(table, TRUNCATED, "", new Truncation(System.currentTimeMillis()));
  }

  Entry table() {
    return table;
  }

  /** The caller holds the table's lock for COPY, so no other statement loads the same files. */
  List<Column> run(Output output) {
    String onError = copy.options().getOrDefault("ON_ERROR", "ABORT_STATEMENT");
    List<String> paths =
        copy.files().isEmpty()
            ? files.matching(stage, copy.from(), copy.options().get("PATTERN")).stream()
                .map(Stages.StagedFile::path)
                .toList()
            : copy.files().stream().map(copy.from()::resolve).distinct().toList();
    Map<String, Load> loads = new LinkedHashMap<>();
    try (FileLoader loader = loader()) {
      for (String path : paths) {
        Optional<byte[]> content = store.stages().find(stage, path).flatMap(Stages::content);
        Load file = Load.queued(path, null);
        String key = stage.id() + "/" + path + " " + content.map(DigestUtils::md5Hex).orElse("");
        if (copy.flag("FORCE") || !wasLoaded(key)) {
          loads.put(key, load(loader, file, content, onError));
        } else if (!copy.files().isEmpty()) {
          loads.put(key, file.ended(Load.Status.LOAD_SKIPPED, 0, 0, 1, "File was loaded before."));
        }
      }
      transaction.add(loader.change());
    }
    if (loads.isEmpty()) {
      output.row(List.of("Copy executed with 0 files processed."));
      return List.of(Column.of(1, "status", Type.TEXT));
    }
    loads.forEach(
        (key, load) -> {
          finish(key, load);
          long limit = onError.equals("CONTINUE") ? load.rowsParsed() : 1;
          output.row(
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
  Load runFor(Load queued) {
    try (FileLoader loader = loader()) {
      Optional<byte[]> content =
          store.stages().find(stage, copy.from().resolve(queued.path())).flatMap(Stages::content);
      Load load =
          load(loader, queued, content, copy.options().getOrDefault("ON_ERROR", "SKIP_FILE"));
      transaction.add(loader.change());
      return load;
    }
  }

  private void finish(String key, Load load) {
    if (load.status() != Load.Status.LOAD_SKIPPED) {
      transaction.notes().put(table, Load.DONE, key, load);
    }
    if (copy.flag("PURGE")
        && (load.status() == Load.Status.LOADED || load.status() == Load.Status.PARTIALLY_LOADED)) {
      transaction.afterCommit(
          () -> store.stages().find(stage, load.path()).ifPresent(store.stages()::remove));
    }
  }

  private Load load(FileLoader loader, Load file, Optional<byte[]> content, String onError) {
    String location = "stages/" + stage.id() + "/";
    if (content.isPresent()) {
      return loader.load(file.found(location, content.get().length), content.get(), onError);
    }
    String problem = "Remote file '" + file.path() + "' was not found.";
    if (onError.equals("ABORT_STATEMENT")) {
      throw new SqlError(100112, "22000", problem);
    }
    return file.found(location, 0).ended(Load.Status.LOAD_FAILED, 0, 0, 1, problem);
  }

  private boolean wasLoaded(String key) {
    Notes notes = transaction.notes();
    long since =
        notes
            .find(table, TRUNCATED, "", Instant.EPOCH, Truncation.class)
            .map(Truncation::atMillis)
            .orElse(0L);
    return notes
        .find(table, Load.DONE, key, Instant.now().minus(REMEMBERED), Load.class)
        .filter(load -> load.status() != Load.Status.LOAD_FAILED && load.atMillis() > since)
        .isPresent();
  }

  private FileLoader loader() {
    return new FileLoader(link, copy, table, stage, context, this::translator);
  }

  private Translator translator() {
    return new Translator(store.catalog(), context, transaction);
  }
}
