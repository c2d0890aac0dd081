package dev.firn.standin.translate.function;

import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.value.Shapes;
import java.util.List;

/** Functions of GEOGRAPHY and GEOMETRY, over the stored form that {@link Shapes} describes. */
final class GeospatialFunctions {
  private GeospatialFunctions() {}

  static void addTo(FunctionRegistry f) {
    for (boolean lenient : List.of(false, true)) {
      String to = lenient ? "TRY_TO_" : "TO_";
      f.template(
          to + "GEOGRAPHY",
          SqlType.GEOGRAPHY,
          JavaFunction.SHAPE.call("%s", true, 0, lenient),
          SqlType.TEXT);
      f.template(
          to + "GEOMETRY",
          SqlType.GEOMETRY,
          JavaFunction.SHAPE.call("%s", false, 0, lenient),
          SqlType.TEXT);
      f.template(
          to + "GEOMETRY",
          SqlType.GEOMETRY,
          JavaFunction.SHAPE.call("%s", false, "CAST(%s AS VARCHAR)", lenient),
          SqlType.TEXT,
          FunctionRegistry.INDEX);
    }
    add(f, "ST_SRID", SqlType.INTEGER, "CAST(split_part(%s, ';', 1) AS HUGEINT)");
    add(f, "ST_ASWKB ST_ASBINARY", SqlType.BINARY, "from_hex(split_part(%s, ';', 2))");
    add(f, "ST_ASWKT ST_ASTEXT", SqlType.TEXT, JavaFunction.SHAPE_AS.call("%s", "'WKT'"));
    add(
        f,
        "ST_X",
        SqlType.FLOAT,
        "CAST(" + JavaFunction.SHAPE_AS.call("%s", "'X'") + " AS DOUBLE)");
    add(
        f,
        "ST_Y",
        SqlType.FLOAT,
        "CAST(" + JavaFunction.SHAPE_AS.call("%s", "'Y'") + " AS DOUBLE)");
  }

  private static void add(FunctionRegistry f, String names, SqlType result, String format) {
    f.scalar(
        names,
        1,
        1,
        call -> {
          if (!call.get(0).type().geospatial()) {
            throw call.invalidTypes();
          }
          return new TypedSql(format.formatted(call.get(0).sql()), result);
        });
  }
}
