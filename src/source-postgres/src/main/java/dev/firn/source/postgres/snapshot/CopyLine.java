package dev.firn.source.postgres.snapshot;

import dev.firn.change.scalar.ByteSearch;

/** Steps through the fields of a row in COPY's text format, and undoes their escapes in place. */
final class CopyLine {
  private final byte[] bytes;
  private int at;
  private int from;
  private int to;
  private boolean isNull;
  private boolean isAscii;

  CopyLine(byte[] bytes) {
    this.bytes = bytes;
  }

  void nextField() {
    from = at;
    isNull = false;
    isAscii = true;
    to = nextStop(from);
    at = to;
    if (!endsField(bytes[at])) {
      finishUnusualField();
    }
    at++;
  }

  private void finishUnusualField() {
    do {
      byte next = bytes[at++];
      if (next == '\\') {
        isNull = bytes[at] == 'N';
        next = escaped(bytes[at++]);
      }
      isAscii &= next >= 0;
      bytes[to++] = next;
      int plain = nextStop(at) - at;
      if (to < at) {
        System.arraycopy(bytes, at, bytes, to, plain);
      }
      at += plain;
      to += plain;
    } while (!endsField(bytes[at]));
  }

  /** A backslash, a control character up to the line feed, or a field's first byte past ASCII. */
  private int nextStop(int start) {
    for (int i = start; ; i += Long.BYTES) {
      long word = ByteSearch.word(bytes, i);
      long marks =
          ByteSearch.below(word, (char) ('\n' + 1))
              | ByteSearch.equalTo(word, '\\')
              | (isAscii ? ByteSearch.beyondAscii(word) : 0);
      if (marks != 0) {
        return i + ByteSearch.first(marks);
      }
    }
  }

  private static boolean endsField(byte next) {
    return next == '\t' || next == '\n';
  }

  private static byte escaped(byte letter) {
    int control = "bfnrtv".indexOf(letter);
    return control < 0 ? letter : (byte) "\b\f\n\r\t\013".charAt(control);
  }

  int from() {
    return from;
  }

  int to() {
    return to;
  }

  boolean isNull() {
    return isNull;
  }

  boolean isAscii() {
    return isAscii;
  }
}
