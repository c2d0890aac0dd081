package dev.firn.change.scalar;

/** Tells well-formed UTF-8, as RFC 3629 defines it, without decoding it. */
public final class Utf8Text {

  private Utf8Text() {}

  public static boolean isWellFormed(byte[] text, int from, int to) {
    for (int at = endOfAscii(text, from, to); at < to; ) {
      int length = characterLength(text, at, to);
      if (length == 0) {
        return false;
      }
      at += length;
      at = at < to && text[at] < 0 ? at : endOfAscii(text, at, to);
    }
    return true;
  }

  /** May be past {@code to}. */
  private static int endOfAscii(byte[] text, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      long marks = ByteSearch.beyondAscii(ByteSearch.word(text, at));
      if (marks != 0) {
        return at + ByteSearch.first(marks);
      }
    }
    return to;
  }

  /** Of a character beyond ASCII; 0 if the bytes there are anything else. */
  public static int characterLength(byte[] text, int at, int to) {
    int lead = text[at] & 0xFF;
    int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || length > to - at) {
      return 0;
    }
    // These leave out needlessly long forms, surrogates, and what lies beyond U+10FFFF.
    int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = at + 1; i < at + length; i++) {
      if ((text[i] & 0xFF) < least || (text[i] & 0xFF) > most) {
        return 0;
      }
      least = 0x80;
      most = 0xBF;
    }
    return length;
  }
}
