package dev.firn.standin.api;

import dev.firn.standin.sql.SqlError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The chunks of one request's results. As with a presigned URL, knowing a name grants access. */
final class ResultChunks {
  static final String PATH = "/results/";

  private final Path dir;
  private final String baseUrl;
  private final Queue<Path> files = new ConcurrentLinkedQueue<>();

  ResultChunks(Path dir, String baseUrl) {
    this.dir = dir;
    this.baseUrl = baseUrl;
  }

  /** Returns the name of a new chunk. */
  String create() {
    String name = UUID.randomUUID().toString();
    files.add(dir.resolve(name));
    return name;
  }

  void append(String chunk, byte[] bytes) {
    try {
      Files.write(dir.resolve(chunk), bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw SqlError.internal("cannot write a result to " + dir + ": " + e);
    }
  }

  String url(String chunk) {
    return baseUrl + PATH + chunk;
  }

  boolean isEmpty() {
    return files.isEmpty();
  }

  void delete() {
    files.forEach(file -> file.toFile().delete());
  }
}
