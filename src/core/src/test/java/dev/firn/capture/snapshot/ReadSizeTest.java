package dev.firn.capture.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadSizeTest {
  private static final int CHUNK_BYTES = 16_000_000;
  private static final int ROW_BYTES = 128;

  @ParameterizedTest
  @CsvSource({
    "CHUNKS,                   0, 14000000",
    "CHUNKS,                  10,    65536",
    "CHUNKS,               50000,  6400000",
    "CHUNKS,          2000000000, 14000000",
    "CHUNKS_AFTER_STEPS,    5000,   640000",
    "ROWS,                 50000,    65536"
  })
  void underACapAChunkHasTheRowsOfASecond(SnapshotFormat format, long cap, int expected) {
    ReadSize size = new ReadSize(format, CHUNK_BYTES, cap);

    size.adaptTo(0);
    size.adaptTo(size.bytes() / ROW_BYTES);
    size.adaptTo(size.bytes() / ROW_BYTES);

    assertThat(size.bytes()).isEqualTo(expected);
  }
}
