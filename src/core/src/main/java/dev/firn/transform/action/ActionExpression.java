package dev.firn.transform.action;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.change.ActionCall;
import dev.firn.change.ValueType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.spi.Language;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.PredicateToExpressionAdapter;
import org.jspecify.annotations.Nullable;

/** An action's condition or expression, in simple or jq. */
public final class ActionExpression {
  /** What can give the same row another result at another time or in another process. */
  private static final Pattern UNREPEATABLE =
      Pattern.compile(
          "\\$\\{\\s*(date|random|uuid|exchange|env|sys|bean|id\\b|message|hostname|thread|propert|variable|ref|route|type)"
              + "|FirnOp|FirnImage|(?<![.\\w\"'\\[])(now|env|ENV|property|variable)\\b");

  private final CamelContext camel;
  private final String text;
  private final boolean jq;
  private final Expression expression;

  private final NumericComparisons comparisons;

  ActionExpression(
      CamelContext camel, ActionCall action, String option, Map<String, ValueType> types) {
    String language = action.option("language").strip().toLowerCase(Locale.ROOT);
    if (!language.equals("simple") && !language.equals("jq")) {
      throw new StepMismatchException(
          action, "has the language '%s'. Write simple or jq.".formatted(language));
    }
    this.camel = camel;
    this.text = action.option(option).strip();
    this.jq = language.equals("jq");
    boolean predicate = !jq && option.equals("condition");
    this.comparisons = new NumericComparisons(predicate ? text : "", types);
    if (jq || predicate) {
      NumericComparisons.requireSound(
          jq ? text : comparisons.condition(), types, action.where() + ": " + action);
    }
    try {
      Language parser = camel.resolveLanguage(language);
      expression =
          predicate
              ? PredicateToExpressionAdapter.toExpression(
                  parser.createPredicate(comparisons.condition()))
              : parser.createExpression(text);
      expression.init(camel);
    } catch (RuntimeException e) {
      throw new StepMismatchException(
          action,
          "cannot read its %s as %s: %s"
              .formatted(
                  option, language, String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
    }
  }

  boolean mentions(String column) {
    return mentions(text, column);
  }

  /** Whether the text of some steps may refer to the column. */
  public static boolean mentions(String text, String column) {
    return Pattern.compile("(?iu)(?<!\\w)" + Pattern.quote(column) + "(?!\\w)")
        .matcher(text)
        .find();
  }

  boolean isRepeatable() {
    return !UNREPEATABLE.matcher(text).find();
  }

  /** The columns that it plainly asks the row for, by their exact names. */
  List<String> columns() {
    // Past a pipe or into a function, jq's dot may be something other than the row.
    String plain =
        jq
            ? text.replaceAll("\"(\\\\.|[^\"\\\\])*+\"", "\"\"")
                .split(
                    "\\||#|\\b(?!select|and|or|if|then|else)\\w+\\s*\\(|\\b(reduce|foreach|def|try)\\b",
                    2)[0]
            : text;
    Pattern reference =
        jq
            ? Pattern.compile("(?<![\\w\\])}\"?.])\\.([A-Za-z_]\\w*)")
            : Pattern.compile("\\$\\{body\\??\\[['\"]?([^\\]'\"$]+)['\"]?]");
    return reference.matcher(plain).results().map(match -> match.group(1)).toList();
  }

  @Nullable Object evaluate(RowInProgress current) {
    Exchange exchange = new DefaultExchange(camel);
    current.describe(exchange.getMessage());
    Map<String, @Nullable Object> row = RowMessages.copyForSteps(current.row);
    comparisons.compare(row, exchange.getMessage());
    exchange.getMessage().setBody(jq ? LosslessJson.JSON.valueToTree(row) : row);
    return expression.evaluate(exchange, Object.class);
  }

  boolean holds(RowInProgress current) {
    return isTrue(evaluate(current));
  }

  /** Where jq gives several results, one will do, as in its {@code select}. */
  private static boolean isTrue(@Nullable Object result) {
    if (result instanceof List<?> several) {
      return several.stream().anyMatch(ActionExpression::isTrue);
    }
    Object value = result instanceof JsonNode node ? RowMessages.value(node) : result;
    return value != null && !value.equals(false);
  }
}
