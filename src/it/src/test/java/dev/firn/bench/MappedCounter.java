package dev.firn.bench;

import java.io.IOException;
import java.io.StringReader;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Properties;

/**
 * A count in a mapped file beside a limit's options, which its process raises and another reads.
 */
final class MappedCounter {
  private final Path options;
  private final MappedByteBuffer count;

  MappedCounter(Path options) throws IOException {
    this.options = options;
    try (FileChannel file =
        FileChannel.open(
            options.resolveSibling("count"),
            StandardOpenOption.CREATE,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE)) {
      count = file.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES);
    }
  }

  Properties options() throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(Files.readString(options)));
    return properties;
  }

  long get() {
    return count.getLong(0);
  }

  void add(int records) {
    count.putLong(0, get() + records);
  }
}
