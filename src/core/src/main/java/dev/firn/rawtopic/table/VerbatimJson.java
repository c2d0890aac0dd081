package dev.firn.rawtopic.table;

import static dev.firn.warehouse.changelog.JsonBytes.INVALID;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.firn.warehouse.changelog.JsonBytes;
import org.jspecify.annotations.Nullable;

/**
 * Recognises JSON in which {@link VariantJson} would change and refuse nothing, so that it needs no
 * tree. Whatever is in doubt does not count as plain.
 */
public final class VerbatimJson {
  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_DEPTH = 32;
  private static final int LONGEST_NAME = 1000;

  /** Any number of so many characters fits a NUMBER. */
  private static final int LONGEST_NUMBER = 37;

  private static final int MOST_NAMES = 128;

  private final byte[] json;

  /** The hashes of the names so far in the objects that are open. */
  private final int[] names = new int[MOST_NAMES];

  private VerbatimJson(byte[] json) {
    this.json = json;
  }

  /** A node that is only good for being written, as these bytes. Null unless they are plain. */
  public static @Nullable JsonNode of(byte[] json) {
    return json.length <= MOST_BYTES && new VerbatimJson(json).endOfValue(0, 0, 0) == json.length
        ? new POJONode(new RawValue(new String(json, UTF_8)))
        : null;
  }

  /** Past the spaces around it too. */
  private int endOfValue(int from, int depth, int namesInUse) {
    int start = endOfSpaces(from);
    int end =
        byteAt(start) == '{' || byteAt(start) == '['
            ? endOfContainer(start, depth + 1, namesInUse)
            : endOfScalar(start);
    return end == INVALID ? INVALID : endOfSpaces(end);
  }

  private int endOfContainer(int start, int depth, int firstName) {
    boolean object = json[start] == '{';
    char closing = object ? '}' : ']';
    int at = endOfSpaces(start + 1);
    if (byteAt(at) == closing) {
      return at + 1;
    }
    int namesInUse = firstName;
    while (depth <= MOST_DEPTH) {
      at = object ? endOfName(endOfSpaces(at), firstName, namesInUse++) : at;
      at = at == INVALID ? INVALID : endOfValue(at, depth, namesInUse);
      if (at == INVALID || byteAt(at) != ',') {
        return at != INVALID && byteAt(at) == closing ? at + 1 : INVALID;
      }
      at++;
    }
    return INVALID;
  }

  /** Past its colon. An escape could hide that a name comes twice. */
  private int endOfName(int start, int firstName, int index) {
    int end = JsonBytes.endOfString(json, start, json.length);
    if (end == INVALID || end - start > LONGEST_NAME || index == MOST_NAMES) {
      return INVALID;
    }
    int hash = 0;
    for (int at = start; at < end; at++) {
      if (json[at] == '\\') {
        return INVALID;
      }
      hash = 31 * hash + json[at];
    }
    for (int earlier = firstName; earlier < index; earlier++) {
      if (names[earlier] == hash) {
        return INVALID;
      }
    }
    names[index] = hash;
    int colon = endOfSpaces(end);
    return byteAt(colon) == ':' ? colon + 1 : INVALID;
  }

  private int endOfScalar(int start) {
    int end = JsonBytes.endOfScalar(json, start, json.length);
    if (end == INVALID || json[start] == '"' || json[start] > '9') {
      return end;
    }
    // A tree has no exponents and no negative zero.
    boolean zero = true;
    for (int at = start; at < end; at++) {
      if (json[at] > '9') {
        return INVALID;
      }
      zero &= json[at] <= '0';
    }
    return end - start > LONGEST_NUMBER || (zero && json[start] == '-') ? INVALID : end;
  }

  private int endOfSpaces(int from) {
    int at = from;
    while (byteAt(at) == ' ') {
      at++;
    }
    return at;
  }

  private int byteAt(int at) {
    return at < json.length ? json[at] : 0;
  }
}
