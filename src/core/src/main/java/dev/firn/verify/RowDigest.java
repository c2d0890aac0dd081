package dev.firn.verify;

import dev.firn.change.TextBuffer;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * The hashes of a row and of its key, in SQL for the target and in Java for the source. Equal rows
 * that are {@linkplain RowText spelt} differently only have their ranges fetched. For one thread.
 */
final class RowDigest {

  private final RowText wholeRow;
  private final RowText key;
  private final MessageDigest md5 = DigestUtils.getMd5Digest();

  RowDigest(ComparedTable table) {
    this.wholeRow = new RowText(table, IntStream.range(0, table.columns().size()).boxed().toList());
    this.key = table.keyless() ? wholeRow : new RowText(table, table.key());
  }

  String rangeSql(int ranges) {
    return "MOD(%s, %d)".formatted(hashSql(key), ranges);
  }

  String hashSql() {
    return hashSql(wholeRow);
  }

  private static String hashSql(RowText text) {
    return "MD5_NUMBER_LOWER64(" + text.sql() + ")";
  }

  int range(List<@Nullable Object> row, int ranges) {
    return RangeSums.range(hash(key.of(row)), ranges);
  }

  void addTo(RangeSums sums, List<@Nullable Object> row) {
    long hash = hash(wholeRow.of(row));
    sums.add(key == wholeRow ? hash : hash(key.of(row)), 1, hash);
  }

  private long hash(TextBuffer text) {
    md5.update(text.array(), 0, text.size());
    return ByteBuffer.wrap(md5.digest()).getLong(Long.BYTES);
  }
}
