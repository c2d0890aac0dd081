package dev.firn.standin.catalog;

import org.jspecify.annotations.Nullable;

/**
 * What became of one staged file.
 *
 * @param pipe its name, or null after a COPY statement
 * @param atMillis when the load ended, or while it waits, when it was asked for
 */
public record FileLoadRecord(
    String path,
    String stageLocation,
    long size,
    @Nullable String pipe,
    long receivedAtMillis,
    long atMillis,
    Status status,
    long rowsParsed,
    long rowsLoaded,
    long errors,
    @Nullable String firstError) {
  /** The topic of the notes on a table or pipe about its loads. */
  public static final String DONE = "load";

  /** The topic of the notes on a pipe about the files that wait. */
  public static final String QUEUED = "queued";

  public enum Status {
    LOADED,
    PARTIALLY_LOADED,
    LOAD_FAILED,
    LOAD_SKIPPED,
    LOAD_IN_PROGRESS
  }

  public static FileLoadRecord queued(String path, @Nullable String pipe) {
    long now = System.currentTimeMillis();
    return new FileLoadRecord(path, "", 0, pipe, now, now, Status.LOAD_IN_PROGRESS, 0, 0, 0, null);
  }

  public FileLoadRecord found(String location, long bytes) {
    return new FileLoadRecord(
        path,
        location,
        bytes,
        pipe,
        receivedAtMillis,
        atMillis,
        status,
        rowsParsed,
        rowsLoaded,
        errors,
        firstError);
  }

  public FileLoadRecord ended(
      Status how, long parsed, long loaded, long failed, @Nullable String error) {
    return new FileLoadRecord(
        path,
        stageLocation,
        size,
        pipe,
        receivedAtMillis,
        System.currentTimeMillis(),
        how,
        parsed,
        loaded,
        failed,
        error);
  }
}
