package dev.firn.source.mysql.catalog;

import dev.firn.change.ValueType.Kind;
import java.util.Locale;

/**
 * MySQL's types and then MariaDB's, each under the name that {@code information_schema} gives it.
 */
public enum MySqlDataType {
  TINYINT(Family.INTEGER, 1),
  SMALLINT(Family.INTEGER, 2),
  MEDIUMINT(Family.INTEGER, 3),
  INT(Family.INTEGER, 4),
  BIGINT(Family.INTEGER, 8),
  DECIMAL(Family.DECIMAL, 0),
  FLOAT(Family.FLOAT, 0),
  DOUBLE(Family.DOUBLE, 0),
  BIT(Family.BIT, 0),
  YEAR(Family.YEAR, 0),
  DATE(Family.DATE, 0),
  TIME(Family.TIME, 0),
  DATETIME(Family.DATETIME, 0),
  TIMESTAMP(Family.TIMESTAMP, 0),
  CHAR(Family.TEXT, 0),
  VARCHAR(Family.TEXT, 0),
  TINYTEXT(Family.TEXT, 1),
  TEXT(Family.TEXT, 2),
  MEDIUMTEXT(Family.TEXT, 3),
  LONGTEXT(Family.TEXT, 4),
  BINARY(Family.BYTES, 0),
  VARBINARY(Family.BYTES, 0),
  TINYBLOB(Family.BYTES, 1),
  BLOB(Family.BYTES, 2),
  MEDIUMBLOB(Family.BYTES, 3),
  LONGBLOB(Family.BYTES, 4),
  VECTOR(Family.BYTES, 0),
  ENUM(Family.ENUM, 0),
  SET(Family.SET, 0),
  JSON(Family.JSON, 0),
  GEOMETRY(Family.GEOMETRY, 0),
  POINT(Family.GEOMETRY, 0),
  LINESTRING(Family.GEOMETRY, 0),
  POLYGON(Family.GEOMETRY, 0),
  MULTIPOINT(Family.GEOMETRY, 0),
  MULTILINESTRING(Family.GEOMETRY, 0),
  MULTIPOLYGON(Family.GEOMETRY, 0),
  GEOMCOLLECTION(Family.GEOMETRY, 0),
  /** A LONGTEXT that a check keeps to JSON. */
  JSON_TEXT(Family.TEXT, 4),
  UUID(Family.PRINTED, 0),
  INET4(Family.PRINTED, 0),
  INET6(Family.PRINTED, 0);

  /** Types whose values are read alike. */
  public enum Family {
    INTEGER(Kind.INTEGER),
    DECIMAL(Kind.DECIMAL),
    FLOAT(Kind.FLOAT),
    DOUBLE(Kind.FLOAT),
    BIT(Kind.INTEGER),
    YEAR(Kind.INTEGER),
    DATE(Kind.DATE),
    TIME(Kind.TIME),
    DATETIME(Kind.TIMESTAMP),
    TIMESTAMP(Kind.INSTANT),
    TEXT(Kind.TEXT),
    BYTES(Kind.BINARY),
    ENUM(Kind.TEXT),
    SET(Kind.TEXT),
    /** Bytes that the server shows, and takes, as text of a fixed form. */
    PRINTED(Kind.TEXT),
    JSON(Kind.JSON),
    GEOMETRY(Kind.JSON);

    final Kind kind;

    Family(Kind kind) {
      this.kind = kind;
    }

    public boolean hasCharset() {
      return kind == Kind.TEXT && this != PRINTED;
    }
  }

  public final Family family;

  /** The bytes of an integer, or of a TEXT's or BLOB's length; 0 for other types. */
  public final int bytes;

  MySqlDataType(Family family, int bytes) {
    this.family = family;
    this.bytes = bytes;
  }

  public static MySqlDataType named(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace("GEOMETRYCOLL", "GEOMCOLL"));
  }

  public boolean hasLength() {
    return this == CHAR || this == VARCHAR || this == BINARY || this == VARBINARY || this == BIT;
  }

  /** What a text type becomes with {@code CHARACTER SET binary}. */
  MySqlDataType asBytes() {
    return family == Family.TEXT
        ? named(name().replace("JSON_", "LONG").replace("CHAR", "BINARY").replace("TEXT", "BLOB"))
        : this;
  }
}
