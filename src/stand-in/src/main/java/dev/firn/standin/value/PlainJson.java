package dev.firn.standin.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.standin.sql.SqlType;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The quick way to the stored form of {@link CanonicalJson}, on bytes. It takes only valid JSON in
 * the usual spellings, and gives up on anything else. For one thread at a time.
 */
final class PlainJson {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_MEMBERS = 4_096;
  private static final int MOST_KEYS_KEPT = 64;
  private static final List<byte[]> WORDS =
      List.of("true".getBytes(UTF_8), "false".getBytes(UTF_8), "null".getBytes(UTF_8));

  private byte[] in = new byte[0];
  private int at;
  private int end;

  /** The stored form is never longer than the text. */
  private byte[] out = new byte[0];

  private int written;

  /** Where each member of the open objects starts and ends in the output. */
  private int[] members = new int[64];

  private int open;

  /** The keys of the row before, since the next most likely has the same. */
  private final @Nullable String[] keys = new String[MOST_KEYS_KEPT];

  /** Null if it gives up. */
  @Nullable String document(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    start(bytes, 0, bytes.length);
    return value(0) && finished() ? decoded(0) : null;
  }

  /** The members of one object, or null if it gives up. */
  @Nullable Map<String, String> row(byte[] bytes, int offset, int length) {
    start(bytes, offset, length);
    if (!accept('{')) {
      return null;
    }
    Map<String, String> row = new LinkedHashMap<>(32);
    do {
      written = 0;
      if (!key()) {
        return null;
      }
      String key = rowKey(row.size());
      int from = written;
      String value = value(1) ? decoded(from) : null;
      if (value == null || row.put(key, value) != null) {
        return null;
      }
    } while (accept(','));
    return accept('}') && finished() ? row : null;
  }

  private void start(byte[] bytes, int offset, int length) {
    in = bytes;
    at = offset;
    end = offset + length;
    written = 0;
    open = 0;
    if (out.length < length) {
      out = new byte[length];
    }
  }

  /** Bytes that are not UTF-8 show as the replacement character. */
  private @Nullable String decoded(int from) {
    String text = new String(out, from, written - from, UTF_8);
    return text.indexOf('\uFFFD') < 0 ? text : null;
  }

  /** The key that is all of the output so far. */
  private String rowKey(int position) {
    int length = written - "\"\":".length();
    String known = keys[position % MOST_KEYS_KEPT];
    int same = 0;
    while (known != null
        && known.length() == length
        && same < length
        && known.charAt(same) == out[1 + same]) {
      same++;
    }
    if (known == null || known.length() != length || same < length) {
      known = new String(out, 1, length, UTF_8);
      keys[position % MOST_KEYS_KEPT] = known;
    }
    return known;
  }

  /** The next byte that is not white space, or 0 at the end. */
  private byte peek() {
    for (; at < end; at++) {
      byte next = in[at];
      if (next > ' ' || (next != ' ' && next != '\n' && next != '\t' && next != '\r')) {
        return next;
      }
    }
    return 0;
  }

  private boolean finished() {
    return peek() == 0 && at == end;
  }

  private boolean accept(char expected) {
    if (peek() != expected) {
      return false;
    }
    out[written++] = in[at++];
    return true;
  }

  private boolean value(int depth) {
    return switch (peek()) {
      case '"' -> string();
      case '{' -> depth < MAX_DEPTH && object(depth + 1);
      case '[' -> depth < MAX_DEPTH && array(depth + 1);
      case 't', 'f', 'n' -> word();
      default -> number();
    };
  }

  private boolean array(int depth) {
    accept('[');
    if (accept(']')) {
      return true;
    }
    do {
      if (!value(depth)) {
        return false;
      }
    } while (accept(','));
    return accept(']');
  }

  private boolean object(int depth) {
    accept('{');
    if (accept('}')) {
      return true;
    }
    int first = open;
    int start = written;
    boolean sorted = true;
    do {
      int from = written;
      if (open - first == 2 * MAX_MEMBERS || !key() || !value(depth)) {
        return false;
      }
      if (open == members.length) {
        members = Arrays.copyOf(members, 2 * open);
      }
      int place = open;
      for (; place > first; place -= 2) {
        int order = compareKeys(members[place - 2], from);
        if (order == 0) {
          return false;
        } else if (order < 0) {
          break;
        }
        members[place] = members[place - 2];
        members[place + 1] = members[place - 1];
        sorted = false;
      }
      members[place] = from;
      members[place + 1] = written;
      open += 2;
    } while (accept(','));
    if (!accept('}')) {
      return false;
    } else if (!sorted) {
      reorder(first, start);
    }
    open = first;
    return true;
  }

  private int compareKeys(int one, int other) {
    int i = 1;
    while (out[one + i] == out[other + i] && out[one + i] != '"') {
      i++;
    }
    return (out[one + i] == '"' ? 0 : out[one + i]) - (out[other + i] == '"' ? 0 : out[other + i]);
  }

  private void reorder(int first, int start) {
    byte[] unsorted = Arrays.copyOfRange(out, start, written);
    int to = start;
    for (int member = first; member < open; member += 2) {
      int length = members[member + 1] - members[member];
      System.arraycopy(unsorted, members[member] - start, out, to, length);
      to += length;
      out[to++] = (byte) (member + 2 < open ? ',' : '}');
    }
  }

  /** With its colon. Only plain ASCII sorts by its bytes as it does as text. */
  private boolean key() {
    if (!accept('"')) {
      return false;
    }
    while (at < end && in[at] >= ' ' && in[at] != '\\') {
      out[written++] = in[at];
      if (in[at++] == '"') {
        return accept(':');
      }
    }
    return false;
  }

  private boolean string() {
    int i = at + 1;
    while (i < end) {
      if (i + Long.BYTES <= end) {
        long word = ByteWords.at(in, i);
        long marks =
            ByteWords.equal(word, '"') | ByteWords.equal(word, '\\') | ByteWords.below(word, ' ');
        if (marks == 0) {
          i += Long.BYTES;
          continue;
        }
        i += ByteWords.first(marks);
      }
      byte next = in[i++];
      if (next == '"') {
        copy(at, i);
        return true;
      } else if (next == '\\' ? i == end || !isShortEscape(in[i++]) : next >= 0 && next < ' ') {
        return false;
      }
    }
    return false;
  }

  private static boolean isShortEscape(byte letter) {
    return letter == '"' || letter == '\\' || "ntrbf".indexOf(letter) >= 0;
  }

  private boolean word() {
    for (byte[] word : WORDS) {
      if (Arrays.equals(word, 0, word.length, in, at, Math.min(end, at + word.length))) {
        copy(at, at + word.length);
        return true;
      }
    }
    return false;
  }

  /** An exponent is left unread, so the caller gives up. */
  private boolean number() {
    int whole = at < end && in[at] == '-' ? at + 1 : at;
    int point = afterDigits(whole);
    int after = point < end && in[point] == '.' ? afterDigits(point + 1) : point;
    if (point == whole
        || after == point + 1
        || (in[whole] == '0' && point > whole + 1)
        || after - at > SqlType.MAX_PRECISION) {
      return false;
    }
    int kept = after;
    while (kept > point && (in[kept - 1] == '0' || in[kept - 1] == '.')) {
      kept--;
    }
    copy(kept == point && in[whole] == '0' ? whole : at, kept);
    at = after;
    return true;
  }

  private int afterDigits(int from) {
    int i = from;
    while (i < end && in[i] >= '0' && in[i] <= '9') {
      i++;
    }
    return i;
  }

  private void copy(int from, int to) {
    System.arraycopy(in, from, out, written, to - from);
    written += to - from;
    at = to;
  }
}
