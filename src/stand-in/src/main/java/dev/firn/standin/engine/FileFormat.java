package dev.firn.standin.engine;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import java.util.zip.GZIPInputStream;
import org.apache.commons.codec.digest.DigestUtils;

/** The FILE_FORMAT of a COPY, or else that of its stage. */
record FileFormat(Map<String, String> options) {
  private static final String PREFIX = "FILE_FORMAT.";
  private static final byte[] GZIP = {0x1f, (byte) 0x8b};
  private static final byte[] ZSTD = {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd};

  /** Their defaults would act, and are not implemented. */
  private static final List<String> NEEDED_FOR_CSV =
      List.of("FIELD_OPTIONALLY_ENCLOSED_BY", "ESCAPE_UNENCLOSED_FIELD", "NULL_IF");

  private static final List<String> ONLY_FOR_CSV =
      List.of("FIELD_OPTIONALLY_ENCLOSED_BY", "ESCAPE_UNENCLOSED_FIELD", "EMPTY_FIELD_AS_NULL");

  static FileFormat of(SqlStatement.Copy copy, CatalogObject stage) {
    boolean own = copy.options().keySet().stream().anyMatch(name -> name.startsWith(PREFIX));
    FileFormat format = new FileFormat(own ? copy.options() : stage.properties());
    for (String option : format.csv() ? List.of("STRIP_OUTER_ARRAY") : ONLY_FOR_CSV) {
      if (format.has(option)) {
        throw SqlError.invalid("Option " + option + " is not valid for this type of file format.");
      }
    }
    for (String option : NEEDED_FOR_CSV) {
      if (format.csv() && !format.has(option)) {
        throw SqlError.unsupported("CSV with the default " + option);
      }
    }
    return format;
  }

  boolean csv() {
    return get("TYPE", "CSV").equals("CSV");
  }

  boolean has(String option) {
    return options.containsKey(PREFIX + option);
  }

  String get(String option, String otherwise) {
    return options.getOrDefault(PREFIX + option, otherwise);
  }

  /** Tells a file from another of its name. Those of JSON files are stored as MD5. */
  String checksum(byte[] content) {
    if (!csv()) {
      return DigestUtils.md5Hex(content);
    }
    CRC32C checksum = new CRC32C();
    checksum.update(content);
    return content.length + ":" + checksum.getValue();
  }

  InputStream decoded(byte[] content) throws IOException {
    InputStream raw = new ByteArrayInputStream(content);
    if (compressedWith("GZIP", GZIP, content)) {
      return new GZIPInputStream(raw, 1 << 16);
    } else if (!compressedWith("ZSTD", ZSTD, content)) {
      return raw;
    }
    try {
      if (Zstd.findFrameCompressedSize(content) < content.length) {
        throw SqlError.unsupported("a file with more than one zstd frame");
      }
    } catch (ZstdException | IndexOutOfBoundsException e) {
      throw new IOException(e);
    }
    return new ZstdInputStreamNoFinalizer(raw);
  }

  private boolean compressedWith(String name, byte[] magic, byte[] content) {
    String compression = get("COMPRESSION", "AUTO");
    return compression.equals(name)
        || (compression.equals("AUTO")
            && Arrays.equals(magic, Arrays.copyOf(content, magic.length)));
  }
}
