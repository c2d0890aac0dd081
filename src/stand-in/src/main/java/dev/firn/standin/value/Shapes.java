package dev.firn.standin.value;

import dev.firn.standin.sql.SqlError;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.CoordinateFilter;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryCollection;
import org.locationtech.jts.geom.Point;
import org.locationtech.jts.geom.Polygon;
import org.locationtech.jts.io.ByteOrderValues;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;
import org.locationtech.jts.io.WKTReader;

/**
 * GEOGRAPHY and GEOMETRY values, stored as the SRID, a semicolon and WKB in hex. Validity is judged
 * in the plane for both.
 */
public final class Shapes {
  private static final int WGS_84 = 4326;
  private static final int DECIMALS = 14;

  private Shapes() {}

  /** Of WKT, or of WKB or EWKB in hex. */
  public static String parse(String text, boolean isGeography, int srid) {
    Geometry shape = read(text);
    boolean usable =
        shape.isValid() && (!isGeography || shape.getSRID() == 0 || shape.getSRID() == WGS_84);
    for (Coordinate point : shape.getCoordinates()) {
      usable &= Double.isNaN(point.getZ()) && Double.isNaN(point.getM());
      usable &= !isGeography || (Math.abs(point.x) <= 180 && Math.abs(point.y) <= 90);
    }
    if (!usable) {
      throw invalid();
    }
    shape.apply(
        (CoordinateFilter)
            point -> point.setCoordinate(new Coordinate(rounded(point.x), rounded(point.y))));
    return (isGeography ? WGS_84 : srid == 0 ? shape.getSRID() : srid)
        + ";"
        + WKBWriter.toHex(new WKBWriter(2, ByteOrderValues.LITTLE_ENDIAN).write(shape));
  }

  /** The form is WKT, or X or Y of a point. */
  public static String print(String stored, String form) {
    Geometry shape = stored(stored);
    if (form.equals("WKT")) {
      return shape.toText().replace(" (", "(").replace(", ", ",");
    } else if (shape instanceof Point point && !point.isEmpty()) {
      return Double.toString(form.equals("X") ? point.getX() : point.getY());
    }
    throw new SqlError(
        100218,
        "22000",
        "Type " + shape.getGeometryType() + " is not supported as argument to ST_" + form);
  }

  public static String geoJson(String stored) {
    return geoJson(stored(stored));
  }

  private static String geoJson(Geometry shape) {
    boolean mixed = shape.getGeometryType().equals(Geometry.TYPENAME_GEOMETRYCOLLECTION);
    return "{\"%s\":%s,\"type\":\"%s\"}"
        .formatted(
            mixed ? "geometries" : "coordinates",
            mixed ? array(parts(shape).map(Shapes::geoJson)) : coordinates(shape),
            shape.getGeometryType());
  }

  private static String coordinates(Geometry shape) {
    if (shape instanceof GeometryCollection) {
      return array(parts(shape).map(Shapes::coordinates));
    } else if (shape instanceof Polygon polygon) {
      return array(parts(polygon.getBoundary()).map(Shapes::coordinates));
    }
    String points =
        array(Stream.of(shape.getCoordinates()).map(point -> "[" + point.x + "," + point.y + "]"));
    return shape instanceof Point && !shape.isEmpty()
        ? points.substring(1, points.length() - 1)
        : points;
  }

  private static Stream<Geometry> parts(Geometry shape) {
    return IntStream.range(0, shape.getNumGeometries()).mapToObj(shape::getGeometryN);
  }

  private static String array(Stream<String> elements) {
    return CanonicalJson.array(elements.toList());
  }

  private static Geometry stored(String stored) {
    return read(stored.substring(stored.indexOf(';') + 1));
  }

  private static Geometry read(String text) {
    try {
      return text.startsWith("0")
          ? new WKBReader().read(WKBReader.hexToBytes(text))
          : new WKTReader().read(text);
    } catch (ParseException | IllegalArgumentException e) {
      throw invalid();
    }
  }

  private static double rounded(double coordinate) {
    return BigDecimal.valueOf(coordinate).setScale(DECIMALS, RoundingMode.HALF_UP).doubleValue();
  }

  private static SqlError invalid() {
    return new SqlError(100217, "22000", "Error parsing Geo input: the shape is not valid");
  }
}
