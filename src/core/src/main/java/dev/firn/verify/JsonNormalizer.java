package dev.firn.verify;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.firn.change.TextBuffer;
import dev.firn.change.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Spells a document as TO_JSON does: without spaces, and with its keys in order. It copies bytes,
 * and has Jackson read only the strings and numbers that may need another spelling. For one thread.
 */
final class JsonNormalizer {

  /** Places in the output. The key is without its quotes. */
  private record Member(int keyStart, int keyEnd, int end) {}

  /** Snowflake prints a double inside a VARIANT with this many digits. */
  private static final MathContext VARIANT_DOUBLE = new MathContext(16, RoundingMode.HALF_EVEN);

  private static final int MAX_DEPTH = 1000;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private final TextBuffer out = new TextBuffer();
  private final Comparator<Member> byKey =
      (a, b) ->
          Arrays.compareUnsigned(
              out.array(), a.keyStart(), a.keyEnd(), out.array(), b.keyStart(), b.keyEnd());
  private byte[] in = {};
  private int at;

  /**
   * What is no document, or repeats a key, stays as it is. The result lasts until the next call.
   */
  TextBuffer normalize(byte[] text) {
    in = text;
    at = 0;
    out.truncate(0);
    if (!value(0) || next() >= 0) {
      out.truncate(0);
      out.write(text);
    }
    return out;
  }

  /** Like the methods that it calls, this returns whether the text was well formed. */
  private boolean value(int depth) {
    return switch (next()) {
      case '{' -> depth < MAX_DEPTH && object(depth + 1);
      case '[' -> depth < MAX_DEPTH && array(depth + 1);
      case '"' -> string();
      case 't' -> word("true");
      case 'f' -> word("false");
      case 'n' -> word("null");
      default -> number();
    };
  }

  private boolean array(int depth) {
    copy('[');
    if (next() != ']') {
      do {
        if (!value(depth)) {
          return false;
        }
      } while (copy(','));
    }
    return copy(']');
  }

  private boolean object(int depth) {
    copy('{');
    if (copy('}')) {
      return true;
    }
    List<Member> members = new ArrayList<>();
    do {
      int keyStart = out.size() + 1;
      if (next() != '"' || !string()) {
        return false;
      }
      int keyEnd = out.size() - 1;
      if (!copy(':') || !value(depth)) {
        return false;
      }
      members.add(new Member(keyStart, keyEnd, out.size()));
    } while (copy(','));
    return sort(members) && copy('}');
  }

  /** Puts the members with which the output ends in order. False if a key is repeated. */
  private boolean sort(List<Member> members) {
    if (ascend(members)) {
      return true;
    }
    int start = members.get(0).keyStart() - 1;
    members.sort(byKey);
    if (!ascend(members)) {
      return false;
    }
    byte[] unsorted = Arrays.copyOfRange(out.array(), start, out.size());
    out.truncate(start);
    for (Member member : members) {
      int quote = member.keyStart() - 1;
      out.write(unsorted, quote - start, member.end() - quote);
      out.write(',');
    }
    out.truncate(out.size() - 1);
    return true;
  }

  private boolean ascend(List<Member> members) {
    for (int i = 1; i < members.size(); i++) {
      if (byKey.compare(members.get(i - 1), members.get(i)) >= 0) {
        return false;
      }
    }
    return true;
  }

  private boolean string() {
    byte[] text = in;
    boolean isNormal = true;
    int end = at + 1;
    for (; end < text.length && text[end] != '"'; end++) {
      if (text[end] == '\\') {
        isNormal &= ++end < text.length && "\"\\bfnrt".indexOf(text[end]) >= 0;
      } else if ((text[end] & 0xff) < ' ') {
        return false;
      }
    }
    if (end >= text.length) {
      return false;
    }
    int start = at;
    at = end + 1;
    if (!isNormal) {
      return respell(start);
    }
    out.write(text, start, at - start);
    return true;
  }

  private boolean number() {
    int start = at;
    int whole = isAt('-') ? ++at : at;
    int point = skipDigits();
    if (point == whole || (in[whole] == '0' && point > whole + 1)) {
      return false;
    }
    int end = point;
    if (isAt('.')) {
      at++;
      end = skipDigits();
      if (end == point + 1) {
        return false;
      }
      while (in[end - 1] == '0') {
        end--;
      }
      end = end == point + 1 ? point : end;
    }
    if (isAt('e') || isAt('E')) {
      at++;
      at += isAt('+') || isAt('-') ? 1 : 0;
      skipDigits();
      return respell(start);
    } else if (at - whole > ValueType.MOST_DIGITS) {
      return respell(start);
    }
    boolean isZero = end == whole + 1 && in[whole] == '0';
    int first = isZero ? whole : start;
    out.write(in, first, end - first);
    return true;
  }

  /** For the string or number that has just been passed. */
  private boolean respell(int start) {
    try (JsonParser parser = JSON.createParser(in, start, at - start)) {
      if (parser.nextToken().isNumeric()) {
        out.writeAscii(wideNumber(new String(in, start, at - start, US_ASCII)));
      } else {
        char[] escaped = JsonStringEncoder.getInstance().quoteAsString(parser.getText());
        out.write(('"' + new String(escaped) + '"').getBytes(UTF_8));
      }
      return true;
    } catch (IOException | NumberFormatException e) {
      return false;
    }
  }

  /** A number with an exponent, or too wide for NUMBER, is a double in a VARIANT. */
  private static String wideNumber(String text) {
    BigDecimal number = new BigDecimal(text);
    boolean exact =
        text.indexOf('e') < 0
            && text.indexOf('E') < 0
            && ValueType.fitsNumber(number.precision(), number.scale());
    number = number.stripTrailingZeros();
    double nearest = exact ? 0 : number.doubleValue();
    if (!exact
        && number.precision() == VARIANT_DOUBLE.getPrecision() + 1
        && Double.isFinite(nearest)) {
      number = new BigDecimal(nearest).round(VARIANT_DOUBLE).stripTrailingZeros();
    }
    return Math.abs(number.scale()) > 2 * ValueType.MOST_DIGITS
        ? number.toString()
        : number.toPlainString();
  }

  private boolean word(String word) {
    for (int i = 0; i < word.length(); i++, at++) {
      if (!isAt(word.charAt(i))) {
        return false;
      }
    }
    out.writeAscii(word);
    return true;
  }

  /** Whether this punctuation comes next. */
  private boolean copy(char expected) {
    if (next() != expected) {
      return false;
    }
    at++;
    out.write(expected);
    return true;
  }

  /** Skips spaces, and returns the byte after them, or -1 at the end. */
  private int next() {
    for (; at < in.length; at++) {
      int next = in[at] & 0xff;
      if (next > ' ' || (next != ' ' && next != '\n' && next != '\t' && next != '\r')) {
        return next;
      }
    }
    return -1;
  }

  /** Returns where they end. */
  private int skipDigits() {
    while (at < in.length && in[at] >= '0' && in[at] <= '9') {
      at++;
    }
    return at;
  }

  private boolean isAt(char expected) {
    return at < in.length && in[at] == expected;
  }
}
