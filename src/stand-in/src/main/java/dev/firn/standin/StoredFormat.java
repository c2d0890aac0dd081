package dev.firn.standin;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Refuses the files of a later release, rather than misread them. */
public final class StoredFormat {
  private StoredFormat() {}

  public static IOException newer(Path file, @Nullable Object found, Object known) {
    return new IOException(
        "%s is in format %s, and this release of Firn reads up to %s. Run the newer release that wrote it. Or use an empty directory."
            .formatted(file, found, known));
  }
}
