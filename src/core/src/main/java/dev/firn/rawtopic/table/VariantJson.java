package dev.firn.rawtopic.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ValueType;
import dev.firn.config.syntax.UserText;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Map;

/** Reads and writes JSON so that Snowflake gets every digit and every character. */
public final class VariantJson {

  private static final int DOUBLE_DIGITS = 17;
  private static final int MOST_DEPTH = 500;
  private static final ObjectReader READER =
      LosslessJson.JSON.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION);
  private static final ObjectWriter WRITER =
      RecordFormat.JSON.writer().with(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN);

  private VariantJson() {}

  /** Reads one document. The parser's own messages are not passed on, as they quote the data. */
  public static JsonNode read(String text) {
    try {
      JsonNode json = READER.readTree(UserText.withoutByteOrderMark(text));
      if (json.isMissingNode()) {
        throw new UnreadableException("it is not JSON");
      }
      return json;
    } catch (StreamConstraintsException e) {
      throw new UnreadableException(
          "its JSON is nested too deep, or has too long a number or name");
    } catch (JsonProcessingException e) {
      throw new UnreadableException(
          e.getOriginalMessage().startsWith("Duplicate field")
              ? "an object in it has a name twice, which Snowflake refuses"
              : "it is not JSON");
    } catch (NumberFormatException e) {
      throw new UnreadableException("a number in it is out of any range");
    }
  }

  /** Changes the tree so that a VARIANT holds it: a number that would be rounded becomes text. */
  public static JsonNode forVariant(JsonNode json) {
    return forVariant(json, 0);
  }

  private static JsonNode forVariant(JsonNode json, int depth) {
    if (depth > MOST_DEPTH) {
      throw new UnreadableException("it is nested more than " + MOST_DEPTH + " deep");
    }
    if (json instanceof ObjectNode object) {
      for (Map.Entry<String, JsonNode> field : object.properties()) {
        requireUnicode(field.getKey());
        field.setValue(forVariant(field.getValue(), depth + 1));
      }
    } else if (json instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, forVariant(array.get(i), depth + 1));
      }
    } else if (json.isTextual()) {
      requireUnicode(json.textValue());
    } else if ((json.isBigDecimal() || json.isBigInteger()) && !isNumber(json.decimalValue())) {
      BigDecimal number = json.decimalValue();
      return prints(number.doubleValue(), number)
          ? DoubleNode.valueOf(number.doubleValue())
          : TextNode.valueOf(number.toString());
    }
    return json;
  }

  /** Whether a FLOAT stands for the number, as it does for the digits that a double prints as. */
  static boolean isDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    return prints(nearest, number)
        || (Double.isFinite(nearest)
            && number.scale() > 0
            && number.precision() <= DOUBLE_DIGITS
            && new BigDecimal(nearest).round(new MathContext(number.precision())).compareTo(number)
                == 0);
  }

  private static boolean prints(double nearest, BigDecimal number) {
    return Double.isFinite(nearest)
        && new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(number) == 0;
  }

  private static boolean isNumber(BigDecimal number) {
    long digits = (long) number.precision() - Math.min(number.scale(), 0);
    return ValueType.fitsNumber(digits, number.scale());
  }

  private static void requireUnicode(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        if (!UTF_8.newEncoder().canEncode(text)) {
          throw new UnreadableException("a string in it has half of a surrogate pair");
        }
        return;
      }
    }
  }

  /** Only for a tree that has been through {@link #forVariant}. */
  public static byte[] write(JsonNode json) {
    try {
      return WRITER.writeValueAsBytes(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A string's own text, and the JSON of anything else. */
  static String text(JsonNode json) {
    if (json.isContainerNode()) {
      return new String(write(json), UTF_8);
    }
    return json.isBigDecimal() ? json.decimalValue().toPlainString() : json.asText();
  }
}
