package dev.firn.standin.catalog;

import org.jspecify.annotations.Nullable;

/**
 * What became of one staged file.
 *
 * @param pipe its name, or null after a COPY statement
 * @param atMillis when the load ended, or while it waits, when it was asked for
 */
public record FileLoad(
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
  /** The loads of a table or pipe. */
  public static final MetadataTopic<FileLoad> DONE = new MetadataTopic<>("load", FileLoad.class);

  /** The files that wait for a pipe. */
  public static final MetadataTopic<FileLoad> QUEUED =
      new MetadataTopic<>("queued", FileLoad.class);

  public enum Status {
    LOADED,
    PARTIALLY_LOADED,
    LOAD_FAILED,
    LOAD_SKIPPED,
    LOAD_IN_PROGRESS
  }

  public static FileLoad queued(String path, @Nullable String pipe) {
    long now = System.currentTimeMillis();
    return new FileLoad(path, "", 0, pipe, now, now, Status.LOAD_IN_PROGRESS, 0, 0, 0, null);
  }

  public FileLoad found(String location, long bytes) {
    return new FileLoad(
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

  public FileLoad ended(Status how, long parsed, long loaded, long failed, @Nullable String error) {
    return new FileLoad(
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
