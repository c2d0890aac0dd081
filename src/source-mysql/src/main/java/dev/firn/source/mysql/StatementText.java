package dev.firn.source.mysql;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement without comments whose strings and quoted names are masked, so that a pattern sees
 * only its keywords, bare names and brackets.
 */
final class StatementText {

  /** Matches what stands for one string or quoted name. */
  static final String QUOTED = "\0\\d+\0";

  private static final Pattern QUOTATION =
      Pattern.compile(
          "(?s)'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\"|`(?:[^`]++|``)*+`");
  private static final Pattern MASK = Pattern.compile("\0(\\d+)\0");

  private final List<String> quotations = new ArrayList<>();
  private final String masked;

  StatementText(String sql) {
    this.masked = QUOTATION.matcher(sql).replaceAll(this::mask);
  }

  /** Changes a statement, but nothing that it has in quotes. */
  static String edit(String sql, UnaryOperator<String> change) {
    StatementText text = new StatementText(sql);
    return text.unmask(change.apply(text.masked));
  }

  String masked() {
    return masked;
  }

  String unmask(String part) {
    return MASK.matcher(part)
        .replaceAll(
            mask -> Matcher.quoteReplacement(quotations.get(Integer.parseInt(mask.group(1)))));
  }

  private String mask(MatchResult quotation) {
    quotations.add(quotation.group());
    return "\0" + (quotations.size() - 1) + "\0";
  }
}
