package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.Uncheck;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files of all stages, in a folder for each. The driver writes an upload itself and does not
 * say when it has finished, so it gets a folder aside, from which only a whole file moves on.
 */
final class StageFiles {
  private static final Logger LOG = LoggerFactory.getLogger(StageFiles.class);
  private static final String UPLOAD = "upload.json";
  private static final Duration UPLOAD_LIFE = Duration.ofHours(1);

  /** The size is that of the client's file, or -1 where it sends a stream. */
  record Upload(long holder, String folder, long size, boolean compresses, boolean overwrites) {}

  /** The path is relative to the stage. */
  record StagedFile(String path, Path file, long size, Instant modified) {}

  private final Path root;
  private final Path uploads;
  private final Path scratch;
  private final AtomicBoolean failsNextFile = new AtomicBoolean();
  private long lastUpload;

  StageFiles(Path root) {
    this.root = root;
    this.uploads = root.resolve("uploads");
    this.scratch = root.resolve("scratch");
  }

  /** Empties the one folder that DuckDB may read, which a crash may have left files in. */
  Path clearScratch() {
    delete(scratch);
    return Uncheck.get(() -> Files.createDirectories(scratch));
  }

  Path newScratchFile() {
    return scratch.resolve(UUID.randomUUID() + ".csv");
  }

  void failNextFile(boolean fails) {
    failsNextFile.set(fails);
  }

  boolean failsThisFile() {
    return failsNextFile.getAndSet(false);
  }

  Path folder(CatalogObject holder) {
    return root.resolve(String.valueOf(holder.id()));
  }

  /** Where the driver is to write. */
  synchronized Path expect(Upload upload) {
    collectUploads();
    File folder = place(upload.holder(), upload.folder()).toFile();
    if (!folder.mkdirs() && !folder.isDirectory()) {
      throw SqlError.unsupported(
          "a folder on a stage that has the name of a file, or a very long one");
    }
    lastUpload = Math.max(lastUpload + 1, System.currentTimeMillis());
    try {
      Path content = Files.createDirectories(uploads.resolve(lastUpload + "/content"));
      Path draft = Files.writeString(content.resolveSibling("draft"), AccountStore.json(upload));
      Files.move(draft, content.resolveSibling(UPLOAD), StandardCopyOption.ATOMIC_MOVE);
      return content;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  synchronized List<StagedFile> list(CatalogObject holder, String prefix) {
    collectUploads();
    Path folder = folder(holder);
    Path start = place(holder.id(), prefix.substring(0, prefix.lastIndexOf('/') + 1));
    return walk(start).stream()
        .filter(Files::isRegularFile)
        .map(file -> staged(folder, file))
        .filter(file -> file.path().startsWith(prefix))
        .toList();
  }

  synchronized Optional<StagedFile> find(CatalogObject holder, String path) {
    collectUploads();
    return Optional.of(place(holder.id(), path))
        .filter(Files::isRegularFile)
        .map(file -> staged(folder(holder), file));
  }

  synchronized void remove(StagedFile file) {
    delete(file.file());
  }

  synchronized void drop(CatalogObject holder) {
    delete(folder(holder));
  }

  /** Empty if the file has just been removed. */
  static Optional<byte[]> content(StagedFile file) {
    try {
      return Optional.of(Files.readAllBytes(file.file()));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path place(long holder, String path) {
    if (path.startsWith("/")
        || path.indexOf('\0') >= 0
        || ("/" + path + "/").matches("(?s).*/\\.\\.?/.*")) {
      throw SqlError.unsupported("a path on a stage with //, . or ..");
    }
    return root.resolve(String.valueOf(holder)).resolve(path);
  }

  private static StagedFile staged(Path folder, Path file) {
    return new StagedFile(
        folder.relativize(file).toString(),
        file,
        file.toFile().length(),
        Instant.ofEpochMilli(file.toFile().lastModified()));
  }

  private void collectUploads() {
    try {
      for (Path each : children(uploads)) {
        List<Path> files = children(each.resolve("content"));
        if ((!files.isEmpty() && moved(each.resolve(UPLOAD), files.get(0)))
            || PathUtils.isOlder(each, Instant.now().minus(UPLOAD_LIFE))) {
          delete(each);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean moved(Path description, Path file) throws IOException {
    Upload upload = AccountStore.read(Files.readString(description), Upload.class);
    boolean whole =
        Files.size(file) == upload.size()
            || (file.toString().endsWith(".gz")
                ? upload.compresses() && isWholeGzip(file)
                : upload.size() < 0);
    Path target = place(upload.holder(), upload.folder()).resolve(file.getFileName());
    if (Files.isDirectory(target)) {
      LOG.error("The stand-in drops the upload of {}, since a folder has that name", target);
      return true;
    } else if (whole && (upload.overwrites() || !Files.exists(target))) {
      Files.createDirectories(target.getParent());
      Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
    }
    return whole;
  }

  private static boolean isWholeGzip(Path file) {
    try (InputStream raw = Files.newInputStream(file);
        InputStream in = new GZIPInputStream(raw)) {
      in.transferTo(OutputStream.nullOutputStream());
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static List<Path> children(Path folder) {
    File[] files = folder.toFile().listFiles();
    return files == null ? List.of() : Stream.of(files).map(File::toPath).sorted().toList();
  }

  /** Each folder comes after its content. */
  private static List<Path> walk(Path start) {
    List<Path> all = new ArrayList<>();
    children(start).forEach(child -> all.addAll(walk(child)));
    all.add(start);
    return all;
  }

  private static void delete(Path start) {
    walk(start).forEach(each -> Uncheck.accept(Files::deleteIfExists, each));
  }
}
