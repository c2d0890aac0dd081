package dev.firn.standin.value;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes the form in which a VARIANT is stored: JSON without spaces, with sorted keys and one
 * spelling for each string and number. Equal values are then equal text, and no control character
 * appears unescaped.
 */
public final class CanonicalJson {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(SqlType.MAX_TEXT_LENGTH)
                  .maxNameLength(SqlType.MAX_TEXT_LENGTH)
                  .maxNumberLength(200_000)
                  .build())
          .build();

  private record Member(String key, String value, boolean isText) {
    static final Comparator<Member> BY_KEY = (one, other) -> one.key.compareTo(other.key);
  }

  private CanonicalJson() {}

  /** PARSE_JSON: blank text gives SQL NULL. */
  public static @Nullable String parse(String text) {
    String plain = new PlainJson().document(text);
    return plain == null ? parseAny(text) : plain;
  }

  static @Nullable String parseAny(String text) {
    try (JsonParser parser = FACTORY.createParser(text)) {
      if (parser.nextToken() == null) {
        return null;
      }
      String value = read(parser);
      if (parser.nextToken() != null) {
        throw malformed("more than one document in the input");
      }
      return value;
    } catch (IOException e) {
      throw malformed(e);
    }
  }

  /** Reads objects, such as the lines of NDJSON. For one thread at a time. */
  public static final class RowParser {
    private final PlainJson plain = new PlainJson();

    /** The members of one object, each in the stored form. */
    public Map<String, String> members(byte[] bytes, int offset, int length) {
      Map<String, String> members = plain.row(bytes, offset, length);
      return members == null ? parseObject(bytes, offset, length) : members;
    }
  }

  static Map<String, String> parseObject(byte[] bytes, int offset, int length) {
    try (JsonParser parser = FACTORY.createParser(bytes, offset, length)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw malformed("a row must be an object");
      }
      Map<String, String> members = new LinkedHashMap<>(32);
      for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
        parser.nextToken();
        if (members.put(key, read(parser)) != null) {
          throw duplicateKey(key);
        }
      }
      if (parser.nextToken() != null) {
        throw malformed("more than one document in the input");
      }
      return members;
    } catch (IOException e) {
      throw malformed(e);
    }
  }

  /**
   * Hands over each document of a file in the stored form, up to the first error.
   *
   * @param stripsArray whether each element of an outer array is a document
   */
  public static void documents(InputStream in, boolean stripsArray, Consumer<String> each)
      throws IOException {
    try (JsonParser parser = FACTORY.createParser(in)) {
      while (parser.nextToken() != null) {
        if (!stripsArray
            || !(parser.hasToken(JsonToken.START_ARRAY)
                && parser.getParsingContext().getParent().inRoot())) {
          each.accept(read(parser));
          continue;
        }
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          each.accept(read(parser));
        }
      }
    } catch (JsonProcessingException e) {
      throw malformed(e);
    }
  }

  public static String object(NavigableMap<String, String> members) {
    StringBuilder json = new StringBuilder(128).append('{');
    for (Map.Entry<String, String> member : members.entrySet()) {
      if (json.length() > 1) {
        json.append(',');
      }
      quote(member.getKey(), json).append(':').append(member.getValue());
    }
    return json.append('}').toString();
  }

  public static String array(List<String> elements) {
    return "[" + String.join(",", elements) + "]";
  }

  public static String quote(String text) {
    return quote(text, new StringBuilder(text.length() + 2)).toString();
  }

  private static StringBuilder quote(String text, StringBuilder json) {
    json.append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c == '"' || c == '\\') {
        return json.append(JsonStringEncoder.getInstance().quoteAsString(text)).append('"');
      }
    }
    return json.append(text).append('"');
  }

  /** A stored value cast to VARCHAR: a string loses its quotes, and JSON null becomes SQL NULL. */
  public static @Nullable String text(String json) {
    if (json.charAt(0) == '"') {
      return unquote(json);
    }
    return json.equals("null") ? null : json;
  }

  static String unquote(String string) {
    if (string.indexOf('\\') < 0) {
      return string.substring(1, string.length() - 1);
    }
    try (JsonParser parser = FACTORY.createParser(string)) {
      parser.nextToken();
      return parser.getText();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A double always has an exponent, which tells it from an exact number. */
  public static String ofDouble(double value) {
    if (!Double.isFinite(value)) {
      return Double.toString(value);
    }
    BigDecimal digits = BigDecimal.valueOf(value).stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    return digits.movePointLeft(exponent).stripTrailingZeros().toPlainString()
        + (exponent < 0 ? "e-" : "e+")
        + (Math.abs(exponent) < 10 ? "0" : "")
        + Math.abs(exponent);
  }

  public static SqlError duplicateKey(String key) {
    return malformed("duplicate object attribute " + quote(key));
  }

  private static String read(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> readObject(parser);
      case START_ARRAY -> {
        List<String> elements = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          elements.add(read(parser));
        }
        yield array(elements);
      }
      case VALUE_STRING -> quote(parser.getText());
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(parser);
      default -> parser.getText();
    };
  }

  /** Most members are strings, which are written only once, in their final place. */
  private static String readObject(JsonParser parser) throws IOException {
    List<Member> members = new ArrayList<>(16);
    int length = 2;
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      boolean isText = parser.nextToken() == JsonToken.VALUE_STRING;
      Member member = new Member(key, isText ? parser.getText() : read(parser), isText);
      members.add(member);
      length += key.length() + member.value().length() + "\"\":\"\",".length();
    }
    members.sort(Member.BY_KEY);
    StringBuilder json = new StringBuilder(length).append('{');
    String previous = null;
    for (Member member : members) {
      if (member.key().equals(previous)) {
        throw duplicateKey(member.key());
      }
      quote(member.key(), previous == null ? json : json.append(',')).append(':');
      if (member.isText()) {
        quote(member.value(), json);
      } else {
        json.append(member.value());
      }
      previous = member.key();
    }
    return json.append('}').toString();
  }

  /** A number stays exact unless it has an exponent or NUMBER cannot hold it. */
  private static String number(JsonParser parser) throws IOException {
    String text = parser.getText();
    if (parser.isExpectedNumberIntToken() && text.length() <= SqlType.MAX_PRECISION) {
      return text.equals("-0") ? "0" : text;
    }
    if (!parser.isNaN() && text.indexOf('e') < 0 && text.indexOf('E') < 0) {
      BigDecimal exact = new BigDecimal(text).stripTrailingZeros();
      int digits = exact.precision() - Math.min(exact.scale(), 0);
      if (digits <= SqlType.MAX_PRECISION && exact.scale() < SqlType.MAX_PRECISION) {
        return exact.toPlainString();
      }
    }
    return ofDouble(parser.getDoubleValue());
  }

  private static SqlError malformed(IOException cause) {
    return malformed(
        cause instanceof JsonProcessingException json ? json.getOriginalMessage() : "bad encoding");
  }

  private static SqlError malformed(String reason) {
    return new SqlError(100069, "22P02", "Error parsing JSON: " + reason);
  }
}
