package dev.firn.standin.translate.function;

import static dev.firn.standin.sql.SqlType.BOOLEAN;
import static dev.firn.standin.sql.SqlType.COUNT;
import static dev.firn.standin.sql.SqlType.TEXT;
import static dev.firn.standin.translate.function.FunctionRegistry.ANY;
import static dev.firn.standin.translate.function.FunctionRegistry.INDEX;

import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.TypedSql;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Functions of text and binary values. */
final class TextFunctions {
  private TextFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("CONCAT", 1, ANY, TextFunctions::concat);
    f.scalar("CONCAT_WS", 2, ANY, TextFunctions::concatWithSeparator);
    for (String same : List.of("UPPER", "LOWER", "REVERSE", "TRIM", "LTRIM", "RTRIM")) {
      f.template(same, TEXT, same.toLowerCase(Locale.ROOT) + "(%s)", TEXT);
    }
    for (String same : List.of("TRIM", "LTRIM", "RTRIM")) {
      f.template(same, TEXT, same.toLowerCase(Locale.ROOT) + "(%s, %s)", TEXT, TEXT);
    }
    f.template("SUBSTR SUBSTRING", TEXT, "substr(%1$s, if(%2$s = 0, 1, %2$s))", TEXT, INDEX);
    f.template(
        "SUBSTR SUBSTRING",
        TEXT,
        "substr(%1$s, if(%2$s = 0, 1, %2$s), if(%3$s < 0, 0, %3$s))",
        TEXT,
        INDEX,
        INDEX);
    f.template("LEFT", TEXT, "left(%1$s, if(%2$s < 0, 0, %2$s))", TEXT, INDEX);
    f.template("RIGHT", TEXT, "right(%1$s, if(%2$s < 0, 0, %2$s))", TEXT, INDEX);
    f.template("LPAD", TEXT, "lpad(%s, %s, ' ')", TEXT, INDEX);
    f.template("LPAD", TEXT, "lpad(%s, %s, %s)", TEXT, INDEX, TEXT);
    f.template("RPAD", TEXT, "rpad(%s, %s, ' ')", TEXT, INDEX);
    f.template("RPAD", TEXT, "rpad(%s, %s, %s)", TEXT, INDEX, TEXT);
    f.template("REPEAT", TEXT, "repeat(%s, %s)", TEXT, INDEX);
    f.scalar("REPLACE", 2, 3, TextFunctions::replace);
    f.template("TRANSLATE", TEXT, "translate(%s, %s, %s)", TEXT, TEXT, TEXT);
    f.template(
        "SPLIT_PART", TEXT, "split_part(%1$s, %2$s, if(%3$s = 0, 1, %3$s))", TEXT, TEXT, INDEX);
    f.template(
        "SPLIT", SqlType.ARRAY, "CAST(to_json(string_split(%1$s, %2$s)) AS VARCHAR)", TEXT, TEXT);
    f.template("POSITION CHARINDEX", COUNT, "strpos(%2$s, %1$s)", TEXT, TEXT);
    f.template("CHR CHAR", TEXT, "chr(%s)", INDEX);
    f.template("UNICODE", COUNT, "ascii(%s)", TEXT);
    f.template("UUID_STRING", TEXT, "CAST(uuid() AS VARCHAR)");
    addMatching(f);
    textOrBinary(f, "LENGTH LEN", COUNT, "length(%s)", "octet_length(%s)");
    textOrBinary(f, "OCTET_LENGTH", COUNT, "strlen(%s)", "octet_length(%s)");
    textOrBinary(f, "MD5 MD5_HEX", TEXT, "md5(%s)", "md5(%s)");
    for (String half : List.of("UPPER", "LOWER")) {
      String number =
          "CAST('0x' || "
              + (half.equals("UPPER") ? "left" : "right")
              + "(md5(%s), 16) AS UBIGINT)::HUGEINT";
      textOrBinary(f, "MD5_NUMBER_" + half + "64", SqlType.INTEGER, number, number);
    }
    textOrBinary(f, "MD5_BINARY", SqlType.BINARY, "from_hex(md5(%s))", "from_hex(md5(%s))");
    textOrBinary(f, "SHA1 SHA1_HEX", TEXT, "sha1(%s)", "sha1(%s)");
    textOrBinary(f, "SHA2 SHA2_HEX", TEXT, "sha256(%s)", "sha256(%s)");
    textOrBinary(f, "HEX_ENCODE", TEXT, "hex(encode(%s))", "hex(%s)");
    textOrBinary(f, "BASE64_ENCODE", TEXT, "to_base64(encode(%s))", "to_base64(%s)");
    f.scalar("HEX_ENCODE", 2, 2, TextFunctions::hexInCase);
    for (String format : List.of("HEX", "BASE64")) {
      f.scalar(format + "_DECODE_BINARY", 1, 1, call -> decoded(call, format));
      f.scalar(
          format + "_DECODE_STRING",
          1,
          1,
          call -> new TypedSql(DuckDbSql.call("decode", decoded(call, format).sql()), TEXT));
    }
  }

  private static void addMatching(FunctionRegistry f) {
    f.template("CONTAINS", BOOLEAN, "contains(%s, %s)", TEXT, TEXT);
    f.template("STARTSWITH", BOOLEAN, "starts_with(%s, %s)", TEXT, TEXT);
    f.template("ENDSWITH", BOOLEAN, "ends_with(%s, %s)", TEXT, TEXT);
    for (String like : List.of("LIKE", "ILIKE")) {
      f.template(like, BOOLEAN, "(%s " + like + " %s)", TEXT, TEXT);
      f.template(like, BOOLEAN, "(%s " + like + " %s ESCAPE %s)", TEXT, TEXT, TEXT);
    }
    f.template("RLIKE REGEXP_LIKE", BOOLEAN, "regexp_full_match(%s, %s)", TEXT, TEXT);
    f.template("REGEXP_REPLACE", TEXT, "regexp_replace(%s, %s, '', 'g')", TEXT, TEXT);
    f.template("REGEXP_REPLACE", TEXT, "regexp_replace(%s, %s, %s, 'g')", TEXT, TEXT, TEXT);
    f.template("REGEXP_SUBSTR", TEXT, "regexp_extract_all(%s, %s)[1]", TEXT, TEXT);
    f.template("REGEXP_COUNT", COUNT, "len(regexp_extract_all(%s, %s))", TEXT, TEXT);
  }

  private static void textOrBinary(
      FunctionRegistry f, String names, SqlType result, String ofText, String ofBinary) {
    f.scalar(
        names,
        1,
        1,
        call ->
            new TypedSql(
                call.get(0).is(Kind.BINARY)
                    ? ofBinary.formatted(call.get(0).sql())
                    : ofText.formatted(call.text(0)),
                result));
  }

  /** DuckDB searches text twenty times faster than it replaces nothing in it. */
  private static TypedSql replace(FunctionCall call) {
    String sought = call.text(1);
    String replacement = call.count() == 3 ? call.text(2) : "''";
    UnaryOperator<String> replaced = text -> DuckDbSql.call("replace", text, sought, replacement);
    if (call.terms().stream().skip(1).anyMatch(term -> term.constant() == null)) {
      return new TypedSql(replaced.apply(call.text(0)), TEXT);
    }
    UnaryOperator<String> ifFound =
        text ->
            DuckDbSql.when(DuckDbSql.call("contains", text, sought), replaced.apply(text), text);
    return new TypedSql(DuckDbSql.once(call.text(0), ifFound), TEXT);
  }

  private static TypedSql hexInCase(FunctionCall call) {
    String bytes =
        call.get(0).is(Kind.BINARY) ? call.get(0).sql() : DuckDbSql.call("encode", call.text(0));
    String hex = DuckDbSql.call("hex", bytes);
    return new TypedSql(call.constantInteger(1, 1) == 0 ? DuckDbSql.call("lower", hex) : hex, TEXT);
  }

  private static TypedSql decoded(FunctionCall call, String format) {
    return call.casts().binary(call.as(0, TEXT), format, false);
  }

  private static TypedSql concat(FunctionCall call) {
    SqlType type = call.get(0).is(Kind.BINARY) ? SqlType.BINARY : TEXT;
    List<String> parts =
        IntStream.range(0, call.count()).mapToObj(i -> call.as(i, type).sql()).toList();
    return new TypedSql(DuckDbSql.chain("||", parts), type);
  }

  private static TypedSql concatWithSeparator(FunctionCall call) {
    List<String> texts = IntStream.range(0, call.count()).mapToObj(call::text).toList();
    return GeneralFunctions.nullIfAnyIs(
        call, new TypedSql(DuckDbSql.call("concat_ws", texts), TEXT));
  }
}
