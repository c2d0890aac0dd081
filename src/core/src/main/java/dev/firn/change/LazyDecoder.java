package dev.firn.change;

/**
 * Reads a column's values from the bytes of a source's log. An {@link ArrayRow} calls it when the
 * value is wanted, on any thread, so it must neither fail nor ask the source. It is a class because
 * a row tests each value for it, which is slower with an interface.
 */
public abstract class LazyDecoder {
  /** The value that starts there, in the form of its {@link ValueType.Kind}. */
  public abstract Object decode(byte[] log, int start);

  /**
   * Writes the very JSON that {@link #decode}'s value has, without making that value.
   *
   * @return false, having written nothing, for a value that needs to be decoded first
   */
  public abstract boolean tryWriteJson(byte[] log, int start, TextBuffer out);
}
