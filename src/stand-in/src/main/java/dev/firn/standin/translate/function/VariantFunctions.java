package dev.firn.standin.translate.function;

import static dev.firn.standin.sql.SqlType.ARRAY;
import static dev.firn.standin.sql.SqlType.BOOLEAN;
import static dev.firn.standin.sql.SqlType.OBJECT;
import static dev.firn.standin.sql.SqlType.TEXT;
import static dev.firn.standin.sql.SqlType.VARIANT;
import static dev.firn.standin.translate.function.FunctionRegistry.ANY;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.CastTranslator;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.FromItem;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.value.CanonicalJson;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Functions of VARIANT, OBJECT and ARRAY, over the stored form that {@link CanonicalJson}
 * describes.
 */
final class VariantFunctions {
  private static final Pattern PATH_STEP =
      Pattern.compile("\\.?([A-Za-z_][\\w$]*)|\\.?\"([^\"]*)\"|\\['([^']*)']|\\[(\\d{1,9})]");

  private VariantFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("GET", 2, 2, call -> get(call.translation(), container(call), call.get(1)));
    f.scalar("GET_PATH", 2, 2, call -> path(call.translation(), container(call), call.constant(1)));
    f.template("PARSE_JSON", VARIANT, JavaFunction.PARSE_JSON.call("%s", false), TEXT);
    f.template("TRY_PARSE_JSON", VARIANT, JavaFunction.PARSE_JSON.call("%s", true), TEXT);
    f.template("TO_JSON", TEXT, "%s", VARIANT);
    f.template("TYPEOF", TEXT, JavaFunction.TYPEOF.call("%s"), VARIANT);
    f.template("STRIP_NULL_VALUE", VARIANT, "nullif(%s, 'null')", VARIANT);
    f.template("IS_NULL_VALUE", BOOLEAN, "(%s = 'null')", VARIANT);
    f.template("IS_ARRAY", BOOLEAN, "starts_with(%s, '[')", VARIANT);
    f.template("IS_OBJECT", BOOLEAN, "starts_with(%s, '{')", VARIANT);
    f.template("IS_VARCHAR IS_CHAR", BOOLEAN, "starts_with(%s, '\"')", VARIANT);
    f.template("IS_BOOLEAN", BOOLEAN, "(%s IN ('true', 'false'))", VARIANT);
    f.template("IS_INTEGER", BOOLEAN, "regexp_full_match(%s, '-?\\d+')", VARIANT);
    f.template("IS_DECIMAL", BOOLEAN, "regexp_full_match(%s, '-?[\\d.]+')", VARIANT);
    f.template("IS_DOUBLE IS_REAL", BOOLEAN, "regexp_matches(%s, '^[-\\dNI]')", VARIANT);
    f.scalar("OBJECT_CONSTRUCT", 0, ANY, call -> object(call, false));
    f.scalar("OBJECT_CONSTRUCT_KEEP_NULL", 0, ANY, call -> object(call, true));
    f.scalar("OBJECT_INSERT", 3, 4, VariantFunctions::insert);
    f.scalar("OBJECT_DELETE", 2, ANY, VariantFunctions::delete);
    f.template("OBJECT_KEYS", ARRAY, JavaFunction.KEYS.call("%s"), OBJECT);
    addArrays(f);
  }

  private static void addArrays(FunctionRegistry f) {
    String elements =
        "coalesce(" + JavaFunction.items(JavaFunction.ELEMENTS.call("%1$s")) + ", [])";
    String ofArray = "CASE WHEN starts_with(%1$s, '[') THEN ";
    f.scalar("ARRAY_CONSTRUCT", 0, ANY, call -> array(call, "coalesce(%s, 'null')"));
    f.scalar("ARRAY_CONSTRUCT_COMPACT", 0, ANY, call -> array(call, "nullif(%s, 'null')"));
    f.scalar(
        "TO_ARRAY",
        1,
        1,
        call -> call.casts().explicit(new TypedSql(call.json(0), VARIANT), ARRAY));
    f.template("ARRAY_SIZE", SqlType.COUNT, ofArray + "len(" + elements + ") END", VARIANT);
    f.template(
        "ARRAY_CONTAINS",
        BOOLEAN,
        "list_contains(" + elements.replace("%1", "%2") + ", %1$s)",
        VARIANT,
        ARRAY);
    f.template(
        "ARRAY_CAT",
        ARRAY,
        "if(%1$s = '[]', %2$s, if(%2$s = '[]', %1$s, %1$s[:-2] || ',' || %2$s[2:]))",
        ARRAY,
        ARRAY);
    String texts =
        "list_transform("
            + elements
            + ", lambda e: coalesce("
            + CastTranslator.unquoted("e")
            + ", ''))";
    f.template(
        "ARRAY_TO_STRING",
        TEXT,
        ofArray + "coalesce(array_to_string(" + texts + ", %2$s), '') END",
        ARRAY,
        TEXT);
  }

  static TypedSql path(Translation translation, TypedSql start, String path) {
    TypedSql value = start;
    Matcher step = PATH_STEP.matcher(path);
    for (int at = 0; at < path.length(); at = step.end()) {
      if (!step.region(at, path.length()).lookingAt()) {
        throw SqlError.invalid("Invalid extraction path '" + path + "'");
      }
      String text =
          IntStream.rangeClosed(1, 4)
              .filter(i -> step.start(i) >= 0)
              .mapToObj(step::group)
              .findFirst()
              .orElseThrow();
      value =
          get(
              translation,
              value,
              step.start(4) >= 0 ? new TypedSql(text, SqlType.INTEGER) : TypedSql.text(text));
    }
    return value;
  }

  private static TypedSql container(FunctionCall call) {
    if (!call.get(0).type().semiStructured() && !call.get(0).is(Kind.NULL)) {
      throw call.invalidTypes();
    }
    return call.as(0, VARIANT);
  }

  private static TypedSql get(Translation translation, TypedSql container, TypedSql key) {
    CastTranslator casts = translation.casts();
    if (key.type().numeric()) {
      String index = DuckDbSql.cast(casts.explicit(key, SqlType.INTEGER).sql(), TEXT);
      return new TypedSql(JavaFunction.ELEMENT.call(container.sql(), index), VARIANT);
    }
    String constant = key.constant();
    FromItem owner = translation.ownerOf(container);
    return constant != null && owner != null
        ? translation.member(owner, container, constant)
        : new TypedSql(
            JavaFunction.MEMBER.call(container.sql(), casts.implicit(key, TEXT).sql()), VARIANT);
  }

  private static TypedSql object(FunctionCall call, boolean keepNulls) {
    if (call.count() % 2 != 0) {
      throw call.invalidTypes();
    }
    NavigableMap<String, String> members = new TreeMap<>();
    List<Integer> computedKeys = new ArrayList<>();
    for (int i = 0; i < call.count(); i += 2) {
      String key = call.as(i, TEXT).constant();
      if (key == null || members.containsKey(key)) {
        computedKeys.add(i);
      } else {
        String value = keepNulls ? "coalesce(" + call.json(i + 1) + ", 'null')" : call.json(i + 1);
        members.put(key, DuckDbSql.literal(CanonicalJson.quote(key) + ":") + " || " + value);
      }
    }
    String sql = enclosed("{", List.copyOf(members.values()), "}");
    for (int i : computedKeys) {
      String value = "coalesce(" + call.json(i + 1) + (keepNulls ? ", 'null')" : ", '')");
      sql = put(sql, call.text(i), value, "'false'");
    }
    return new TypedSql(sql, OBJECT);
  }

  private static TypedSql insert(FunctionCall call) {
    String mayExist =
        call.count() == 4 ? DuckDbSql.cast(call.as(3, BOOLEAN).sql(), TEXT) : "'false'";
    String value = "coalesce(" + call.json(2) + ", '')";
    return new TypedSql(put(call.as(0, OBJECT).sql(), call.text(1), value, mayExist), OBJECT);
  }

  private static TypedSql delete(FunctionCall call) {
    String sql = call.as(0, OBJECT).sql();
    for (int i = 1; i < call.count(); i++) {
      sql = put(sql, call.text(i), "''", "'true'");
    }
    return new TypedSql(sql, OBJECT);
  }

  /** A NULL key leaves the object as it is. */
  private static String put(String object, String key, String value, String mayExist) {
    String noKey = key + " IS NULL";
    return JavaFunction.PUT.call(
        object,
        "coalesce(" + key + ", chr(0))",
        DuckDbSql.when(noKey, "''", value),
        DuckDbSql.when(noKey, "'true'", mayExist));
  }

  private static TypedSql array(FunctionCall call, String element) {
    List<String> elements =
        IntStream.range(0, call.count()).mapToObj(i -> element.formatted(call.json(i))).toList();
    return new TypedSql(enclosed("[", elements, "]"), ARRAY);
  }

  /** Leaves out the parts that are NULL. */
  private static String enclosed(String open, List<String> parts, String close) {
    String inner = parts.isEmpty() ? "''" : "concat_ws(',', " + String.join(", ", parts) + ")";
    return "('" + open + "' || " + inner + " || '" + close + "')";
  }
}
