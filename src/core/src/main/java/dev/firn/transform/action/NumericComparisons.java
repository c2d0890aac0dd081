package dev.firn.transform.action;

import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/**
 * Keeps numbers in expressions from being silently wrong. Simple cuts off a fraction to compare it
 * with a whole number, and to both languages a decimal is a string.
 */
public final class NumericComparisons {
  private static final String COLUMN = "\\$\\{body\\??\\[['\"]?([^\\]'\"$]+)['\"]?]}";
  private static final Pattern SIMPLE =
      Pattern.compile(
          COLUMN
              + "\\s+(?<operator>[<>]=?|[!=]=)\\s+(?:(?<quote>'?)(?<number>-?\\d+(?:\\.\\d+)?)\\k<quote>|"
              + COLUMN
              + ")(?![\\w.'])");
  private static final int RIGHT_COLUMN = 5;
  private static final Pattern SIMPLE_SET =
      Pattern.compile(COLUMN + "\\s+(?:!|not )?(?:in|range)\\s");
  private static final Set<Kind> FRACTIONS = Set.of(Kind.DECIMAL, Kind.FLOAT);

  private final List<MatchResult> found = new ArrayList<>();
  private final String condition;

  /** Takes the comparisons of numbers out of a condition in simple, to make them exactly. */
  NumericComparisons(String written, Map<String, ValueType> types) {
    Matcher matcher = SIMPLE.matcher(written);
    condition =
        matcher.replaceAll(
            match -> {
              if (!isNumeric(matcher, types)) {
                return Matcher.quoteReplacement(match.group());
              }
              found.add(matcher.toMatchResult());
              return "\\${header.FirnSign" + found.size() + "} ${operator} 0";
            });
  }

  String condition() {
    return condition;
  }

  /** Gives the message the outcomes that {@link #condition} asks for. */
  void compare(Map<String, @Nullable Object> row, Message message) {
    for (int i = 0; i < found.size(); i++) {
      MatchResult match = found.get(i);
      String right = match.group(RIGHT_COLUMN);
      message.setHeader(
          "FirnSign" + (i + 1),
          sign(
              row.get(match.group(1)),
              right == null ? match.group(RIGHT_COLUMN - 1) : row.get(right)));
    }
  }

  /** Refuses what Camel would get wrong in the text of steps that it runs by itself. */
  public static void requireSound(String steps, Map<String, ValueType> types, String whose) {
    Matcher simple = SIMPLE.matcher(steps);
    while (simple.find()) {
      if (isNumeric(simple, types) && !isSound(simple, types)) {
        throw cutOff(whose, simple.group(1));
      }
    }
    Matcher set = SIMPLE_SET.matcher(steps);
    while (set.find()) {
      if (FRACTIONS.contains(kind(set.group(1), types))) {
        throw cutOff(whose, set.group(1));
      }
    }
    for (String column : types.keySet()) {
      if (kind(column, types) == Kind.DECIMAL && isNumberInJq(column, steps)) {
        throw new StepMismatchException(
            "%s takes the decimal %s for a number, and to jq it is a string. Write (.%s // 0 | tonumber)."
                .formatted(whose, column, column));
      }
    }
  }

  private static StepMismatchException cutOff(String whose, String column) {
    return new StepMismatchException(
        "%s compares %s in a way that simple gets wrong for fractions. Use <, >, == or != in an action's condition, or jq."
            .formatted(whose, column));
  }

  private static boolean isNumberInJq(String column, String steps) {
    String field = "(?<![\\w\\])])\\." + Pattern.quote(column) + "(?!\\w)";
    String arithmetic = "(?:[-*%]|(?<!/)/(?!/))";
    return !Pattern.compile(field + "\\s*(\\|=|=[^|]*\\|)\\s*\\(?\\s*tonumber")
            .matcher(steps)
            .find()
        && Pattern.compile(
                "%1$s\\s*(?:%2$s|(?:[<>+]=?|[!=]=)\\s*-?\\d|[<>+]=?\\s*\\.)|(?:%2$s|\\d\\s*(?:[<>+]=?|[!=]=))\\s*%1$s"
                    .formatted(field, arithmetic))
            .matcher(steps)
            .find();
  }

  /** Text that is compared with a bare number is taken for one, as simple does. */
  private static boolean isNumeric(Matcher match, Map<String, ValueType> types) {
    String right = match.group(RIGHT_COLUMN);
    boolean left = isNumber(kind(match.group(1), types));
    return right == null
        ? left || match.group("quote").isEmpty()
        : left && isNumber(kind(right, types));
  }

  private static boolean isSound(Matcher match, Map<String, ValueType> types) {
    Kind left = kind(match.group(1), types);
    String column = match.group(RIGHT_COLUMN);
    Kind right =
        column != null
            ? kind(column, types)
            : match.group("number").contains(".") ? Kind.FLOAT : Kind.INTEGER;
    if (left == Kind.DECIMAL || right == Kind.DECIMAL) {
      return !match.group("operator").matches("[!=]=");
    }
    return left == right || !isNumber(left);
  }

  private static boolean isNumber(Kind kind) {
    return kind == Kind.INTEGER || FRACTIONS.contains(kind);
  }

  private static Kind kind(String column, Map<String, ValueType> types) {
    return types.getOrDefault(column, ValueType.of(Kind.TEXT)).kind();
  }

  /** Null where either is no number, which simple then finds neither less, equal nor greater. */
  private static @Nullable Integer sign(@Nullable Object left, @Nullable Object right) {
    if (left == null || right == null) {
      return null;
    } else if (left instanceof Double infinite && infinite.isInfinite()) {
      return left.equals(right) ? 0 : (int) Math.signum(infinite);
    } else if (right instanceof Double infinite && infinite.isInfinite()) {
      return (int) -Math.signum(infinite);
    }
    try {
      return new BigDecimal(left.toString()).compareTo(new BigDecimal(right.toString()));
    } catch (NumberFormatException noNumber) {
      return null;
    }
  }
}
