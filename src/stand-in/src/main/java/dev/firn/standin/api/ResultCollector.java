package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.firn.standin.value.CanonicalJson;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects a result's rows. The first go into the reply, and the rest into chunks, each twice as
 * large as the one before until they have the size that the client asked for.
 */
final class ResultCollector {
  private static final int BUFFERED_CHARACTERS = 256 << 10;
  private static final long FIRST_CHUNK_BYTES = 2 << 20;

  private final ResultChunks files;
  private final long largestChunkBytes;
  private final StringBuilder text = new StringBuilder();
  private final ArrayNode chunks = JsonNodeFactory.instance.arrayNode();
  private @Nullable String inline;
  private @Nullable String chunk;
  private long chunkLimit = FIRST_CHUNK_BYTES;
  private long bytesInChunk;
  private int rowsInChunk;
  private long total;

  ResultCollector(ResultChunks files, int chunkMegabytes) {
    this.files = files;
    this.largestChunkBytes = (long) chunkMegabytes << 20;
  }

  void add(List<@Nullable String> cells) {
    text.append(rowsInChunk == 0 ? "[" : ",[");
    for (String cell : cells) {
      text.append(cell == null ? "null" : CanonicalJson.quote(cell)).append(',');
    }
    text.setCharAt(text.length() - 1, ']');
    rowsInChunk++;
    total++;
    if (text.length() > BUFFERED_CHARACTERS) {
      flush(false);
    }
  }

  ObjectNode addTo(ObjectNode data) {
    flush(true);
    data.putRawValue("rowset", new RawValue("[" + inline + "]"));
    if (!chunks.isEmpty()) {
      data.set("chunks", chunks);
    }
    return data.put("total", total).put("returned", total);
  }

  private void flush(boolean last) {
    if (inline == null) {
      inline = text.toString();
      rowsInChunk = 0;
    } else if (rowsInChunk > 0) {
      String name = chunk == null ? files.create() : chunk;
      byte[] bytes = text.toString().getBytes(UTF_8);
      files.append(name, bytes);
      chunk = name;
      bytesInChunk += bytes.length;
      if (last || bytesInChunk >= chunkLimit) {
        endChunk(name);
      }
    }
    text.setLength(0);
  }

  private void endChunk(String name) {
    chunks
        .addObject()
        .put("url", files.url(name))
        .put("rowCount", rowsInChunk)
        .put("uncompressedSize", bytesInChunk);
    chunk = null;
    rowsInChunk = 0;
    bytesInChunk = 0;
    chunkLimit = Math.min(2 * chunkLimit, largestChunkBytes);
  }
}
