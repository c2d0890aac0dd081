package dev.firn.broker;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.stream.Stream;

/** Files and directories that other users of the machine cannot read. */
public final class OwnerOnlyFiles {

  private static final Set<PosixFilePermission> DIRECTORY =
      PosixFilePermissions.fromString("rwx------");

  private OwnerOnlyFiles() {}

  /**
   * Makes the directory, or closes the one that is there.
   *
   * @return false if it stays open, since it is another user's or its file system ignores modes
   */
  public static boolean directory(Path dir) throws IOException {
    PosixFileAttributeView view =
        Files.getFileAttributeView(Files.createDirectories(dir), PosixFileAttributeView.class);
    if (view == null) {
      // Access lists, as on Windows, are inherited from the user's own folder.
      return true;
    }
    try {
      view.setPermissions(DIRECTORY);
    } catch (FileSystemException notPermitted) {
      // It may be closed already.
    }
    return DIRECTORY.containsAll(view.readAttributes().permissions());
  }

  /** Closes the directory above this one too, unless it also holds something else. */
  static void parentUnlessShared(Path dir) throws IOException {
    Path parent = Files.createDirectories(requireNonNull(dir.toAbsolutePath().getParent()));
    try (Stream<Path> entries = Files.list(parent)) {
      if (entries.allMatch(
          entry -> entry.endsWith(dir.getFileName()) || entry.endsWith("lost+found"))) {
        directory(parent);
      }
    }
  }

  /** Nobody sees the file half written. A temporary file is its owner's alone from the start. */
  public static Path write(Path file, String text) throws IOException {
    Path draft = Files.createTempFile(requireNonNull(file.getParent()), "secret", null);
    Files.writeString(draft, text, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
    return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
