package dev.firn.source.mariadb;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints addresses letter for letter as MariaDB does, which is not quite as RFC 5952 asks. */
final class InetAddresses {

  private static final int GROUPS = 8;

  private InetAddresses() {}

  /** Of the last four bytes. */
  static String inet4(byte[] bytes) {
    return IntStream.range(bytes.length - 4, bytes.length)
        .mapToObj(i -> Integer.toString(bytes[i] & 0xFF))
        .collect(Collectors.joining("."));
  }

  /** The first of the longest runs of zeros is left out, even if it is one group. */
  static String inet6(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    List<String> groups = new ArrayList<>();
    int gapEnd = 0;
    int gap = 0;
    int run = 0;
    while (in.hasRemaining()) {
      int group = in.getChar();
      groups.add(Integer.toHexString(group));
      run = group == 0 ? run + 1 : 0;
      if (run > gap) {
        gap = run;
        gapEnd = groups.size();
      }
    }
    if (gap == 0) {
      return String.join(":", groups);
    } else if (gap == gapEnd && (gap == 6 || (gap == 5 && groups.get(5).equals("ffff")))) {
      return (gap == 6 ? "::" : "::ffff:") + inet4(bytes);
    }
    return String.join(":", groups.subList(0, gapEnd - gap))
        + "::"
        + String.join(":", groups.subList(gapEnd, GROUPS));
  }
}
