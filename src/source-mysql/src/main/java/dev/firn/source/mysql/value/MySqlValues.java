package dev.firn.source.mysql.value;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ValueType;
import java.math.BigInteger;
import java.time.Month;
import java.time.Year;
import java.util.Base64;
import java.util.HexFormat;

/** The forms of {@link ValueType.Kind}, for the binlog and for reads alike. */
public final class MySqlValues {

  private static final int SRID_BYTES = 4;

  private MySqlValues() {}

  public static Object unsigned(long bits) {
    return bits >= 0 ? (Object) bits : new BigInteger(Long.toUnsignedString(bits));
  }

  /** The double with the float's shortest digits, so that 0.1 stays 0.1. */
  public static Double widen(float value) {
    return Double.valueOf(NumberOutput.toString(value, true));
  }

  public static String binary(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  /** MySQL stores a geometry as its SRID and its WKB, longitude first. */
  public static String geometry(byte[] stored) {
    if (stored.length < SRID_BYTES) {
      return "{\"wkb\":\"\",\"srid\":0}";
    }
    return "{\"wkb\":\""
        + HexFormat.of().formatHex(stored, SRID_BYTES, stored.length)
        + "\",\"srid\":"
        + new BinlogBytes(stored).readLittleEndian(SRID_BYTES)
        + "}";
  }

  /** A timestamp that is on no real day keeps its space, and has no zone. */
  static boolean isRealDay(int year, int month, int day) {
    return year > 0 && month > 0 && day > 0 && day <= Month.of(month).length(Year.isLeap(year));
  }
}
