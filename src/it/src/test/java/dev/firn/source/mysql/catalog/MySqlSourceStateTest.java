package dev.firn.source.mysql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.formats.Sample;
import dev.firn.source.SourceStateJson;
import dev.firn.source.mysql.log.BinlogOffset;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MySqlSourceStateTest {

  @ParameterizedTest
  @MethodSource("dev.firn.formats.Sample#all")
  void eachReleasesNotesAreReadWhole(Sample sample) {
    Map<String, String> notes = sample.notes("stock");

    BinlogOffset bookmark = read(notes, "mysql/position", BinlogOffset.class);
    assertThat(bookmark.gtids()).startsWith(bookmark.server() + ":1-");
    MySqlTable items = read(notes, "mysql/table/`depot`.`items`", MySqlTable.class);
    assertThat(items.key()).containsExactly("id");
    assertThat(items.column("size").orElseThrow().labels()).containsExactly("small", "large");
    MySqlTable bins = read(notes, "mysql/table/`depot`.`bins`", MySqlTable.class);
    assertThat(bins.key()).containsExactly("code");
    assertThat(bins.cascades())
        .extracting(MySqlTable.Cascade::parent)
        .containsExactly(items.name());
    assertThat(notes).containsEntry("mysql/database/depot", "utf8mb4");
  }

  private static <T> T read(Map<String, String> notes, String name, Class<T> type) {
    assertThat(notes).containsKey(name);
    T value = SourceStateJson.read(notes.get(name), type);
    Sample.assertKept(name, notes.get(name), SourceStateJson.write(value));
    return value;
  }
}
