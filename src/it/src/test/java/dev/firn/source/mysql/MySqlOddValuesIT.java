package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.testing.Servers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values that a lax session gets into a column, though its type or character set lacks them. */
class MySqlOddValuesIT {

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          varchar(9) CHARSET ascii; _ascii x'41e942'; CONVERT(x'41ff42' USING ascii)
          varchar(9) CHARSET utf8mb4; CONVERT(_ucs2 x'0041d8000042' USING utf8mb4); x'41ff'
          varchar(9) CHARSET utf8mb3; _ucs2 x'0041d8000042'; '🧊'
          varchar(9) CHARSET ucs2; x'0041d8000042'; x'd83edd8a'
          varchar(9) CHARSET utf32; _ucs2 x'0041d8000042'; x'00110000'
          varchar(9) CHARSET gbk; x'41a14042'; x'4181'
          varchar(9) CHARSET sjis; x'41fcfc42'; x'5c815f'
          varchar(9) CHARSET cp1250; x'418142'; x'00'
          enum('a', x'ff80', x'c3a9') CHARSET binary; 2; 3
          enum('', 'a\\\\', 'b''c', 'x,y', '\\0\\n'); 5; 'none of them'
          enum('a', 'A', 'a'); 3; 2
          set('', 'a', 'b'); 7; 1
          datetime; '2020-00-31 01:00:00'; '0000-02-30'
          """)
  void theStreamAgreesWithAReadAndWithVerify(String type, String one, String other)
      throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(
          "SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (id int PRIMARY KEY, v "
              + type
              + ")");
      try (BinlogTail tail = db.tail()) {
        db.run("INSERT INTO t VALUES (1, %s), (2, %s)".formatted(one, other));
        SourceTable table = db.table("t");
        List<Map<String, Object>> read = db.read(table, 1000);
        assertThat(tail.rows()).map(SourceEvent.RowChanged::after).isEqualTo(read);
        assertThat(db.inspect(table)).isEqualTo(read);
        db.assertChunksHold(table, read);
      }
    }
  }
}
