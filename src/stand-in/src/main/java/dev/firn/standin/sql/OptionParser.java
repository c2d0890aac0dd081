package dev.firn.standin.sql;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads lists of {@code NAME = value}. */
final class OptionParser {
  private OptionParser() {}

  /**
   * The items of a list come one a line, and nested options as {@code OUTER.INNER}.
   *
   * @param forms for each known option, a regular expression for its values
   */
  static Map<String, String> read(TokenCursor tokens, String of, Map<String, String> forms) {
    Map<String, String> options = new LinkedHashMap<>();
    collect(tokens, "", options);
    options.replaceAll((name, value) -> checked(of, name, value, forms.get(name)));
    return options;
  }

  private static String checked(String of, String name, String value, @Nullable String form) {
    if (form == null) {
      throw SqlError.unsupported(of + " with " + name);
    } else if (!value.matches("(?is)" + form)) {
      throw SqlError.compilation(
          1008,
          "22023",
          "invalid value ["
              + SqlError.excerpt(value)
              + "] for parameter '"
              + name
              + "', or one that the stand-in does not know");
    }
    return form.equals(".*") ? value : value.toUpperCase(Locale.ROOT);
  }

  private static void collect(TokenCursor tokens, String prefix, Map<String, String> options) {
    while (tokens.at(SqlToken.Kind.WORD) && tokens.peek(1).is("=")) {
      String name = prefix + tokens.next().value();
      tokens.expect("=");
      if (tokens.at("(") && tokens.peek(2).is("=")) {
        tokens.expect("(");
        collect(tokens, name + ".", options);
        tokens.expect(")");
      } else if (options.put(name, value(tokens)) != null) {
        throw SqlError.invalid("option " + name + " is given twice");
      }
      tokens.accept(",");
    }
  }

  private static String value(TokenCursor tokens) {
    if (tokens.accept("(", ")")) {
      return "";
    } else if (tokens.at("(")) {
      String items = String.join("\n", tokens.parenthesized(() -> tokens.list(tokens::string)));
      // A list of the empty string is not an empty list.
      return items.isEmpty() ? "\n" : items;
    }
    SqlToken token = tokens.next();
    return token.kind() == SqlToken.Kind.QUOTED
        ? ObjectName.of(token.value()).toString()
        : token.value();
  }
}
