package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary folder that only this user can read, for files on their way to or from a stage. */
final class TransferDirectory implements AutoCloseable {
  private final Path folder;

  TransferDirectory() throws IOException {
    folder = Files.createTempDirectory("camel-snowflake-");
  }

  Path file(String name) {
    return folder.resolve(name);
  }

  static IngestException unusable(IOException cause) {
    return IngestException.unavailable(
            "Files for Snowflake cannot be kept in %s (%s). Make room there, or set java.io.tmpdir",
            System.getProperty("java.io.tmpdir"), cause)
        .causedBy(cause);
  }

  @Override
  public void close() throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        Files.delete(file);
      }
    }
    Files.delete(folder);
  }
}
