package dev.firn.standin.sql;

import java.util.regex.Pattern;

/** The expressions that Snowflake documents for the SELECT of a COPY. */
final class CopyTransformation {
  private static final Pattern FUNCTIONS =
      Pattern.compile(
          """
          (?x) (TRY_)?TO_\\w+ | DATE | TIME | ARRAY_(CONSTRUCT|SIZE) | ASCII | CEIL | CHECK_(JSON|XML)
          | CHA?R | CONCAT | CONVERT_TIMEZONE | (STARTS|ENDS)WITH | EQUAL_NULL | FLOOR | GET(_PATH)?
          | (TRY_)?HEX_DECODE_STRING | HEX_ENCODE | IFF | IFNULL | I?LIKE | LEN(GTH)? | [LR]PAD
          | IS_(ARRAY|BOOLEAN|DECIMAL|INTEGER|NULL_VALUE|OBJECT|TIME|TIMESTAMP_\\w+) | [LR]?TRIM
          | MD5(_HEX)? | NULLIF | NVL2? | OBJECT_CONSTRUCT | PARSE_(IP|JSON|URL|XML) | RANDOM
          | REGEXP_(REPLACE|SUBSTR) | REPLACE | REVERSE | SPLIT(_PART)? | SUBSTR(ING)? | UNICODE
          | UUID_STRING | XMLGET""");

  private CopyTransformation() {}

  static void check(SqlExpression expr) {
    if (expr instanceof SqlExpression.Call call) {
      if (!FUNCTIONS.matcher(call.name()).matches()) {
        throw SqlError.compilation(
            2300, "0A000", "Function '" + call.name() + "' not supported within a COPY");
      }
      call.arguments().forEach(CopyTransformation::check);
    } else if (expr instanceof SqlExpression.Operator operator) {
      operator.operands().forEach(CopyTransformation::check);
    } else if (expr instanceof SqlExpression.Cast cast) {
      check(cast.operand());
    } else if (expr instanceof SqlExpression.Case choice) {
      choice.conditions().forEach(CopyTransformation::check);
      choice.results().forEach(CopyTransformation::check);
      check(choice.otherwise());
    } else if (!(expr instanceof SqlExpression.Column || expr instanceof SqlExpression.Literal)) {
      throw SqlError.unsupported("a subquery, star or interval within a COPY");
    }
  }
}
