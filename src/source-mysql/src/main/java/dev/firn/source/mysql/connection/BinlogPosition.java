package dev.firn.source.mysql.connection;

/** A position in one server's binlog. */
public record BinlogPosition(String file, long offset) implements Comparable<BinlogPosition> {

  public static BinlogPosition parse(String text) {
    int colon = text.lastIndexOf(':');
    return new BinlogPosition(text.substring(0, colon), Long.parseLong(text.substring(colon + 1)));
  }

  public BinlogPosition at(long other) {
    return new BinlogPosition(file, other);
  }

  public boolean hasReached(BinlogPosition other) {
    return compareTo(other) >= 0;
  }

  @Override
  public int compareTo(BinlogPosition other) {
    return file.equals(other.file)
        ? Long.compare(offset, other.offset)
        : Long.compare(fileNumber(), other.fileNumber());
  }

  private long fileNumber() {
    return Long.parseLong(file.substring(file.lastIndexOf('.') + 1));
  }

  @Override
  public String toString() {
    return file + ":" + offset;
  }
}
