package dev.firn.standin.engine;

import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.sql.SqlError;

/** Turns the files of one COPY into rows, which wait in temporary tables until it has read all. */
interface CopyFileReader extends AutoCloseable {
  /** Fails if the file has an error and the statement is to abort. */
  FileLoad load(FileLoad file, byte[] content, String onError);

  /** Adds the rows of all files so far to the transaction. */
  void keep();

  @Override
  void close();

  static SqlError inFile(SqlError error, FileLoad file) {
    return new SqlError(
        error.code(), error.sqlState(), error.text() + "\n  File '" + file.path() + "'");
  }

  static SqlError undecodable(FileLoad file) {
    return new SqlError(
        100076,
        "22000",
        "Invalid data encountered during decompression for file: '" + file.path() + "'");
  }
}
