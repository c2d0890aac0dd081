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
  void eachReleasesSourceStateIsReadWhole(Sample sample) {
    Map<String, String> sourceState = sample.notes("stock");

    BinlogOffset offset = read(sourceState, "mysql/position", BinlogOffset.class);
    assertThat(offset.gtids()).startsWith(offset.server() + ":1-");
    MySqlTable items = read(sourceState, "mysql/table/`depot`.`items`", MySqlTable.class);
    assertThat(items.key()).containsExactly("id");
    assertThat(items.column("size").orElseThrow().labels()).containsExactly("small", "large");
    MySqlTable bins = read(sourceState, "mysql/table/`depot`.`bins`", MySqlTable.class);
    assertThat(bins.key()).containsExactly("code");
    assertThat(bins.cascades())
        .extracting(MySqlTable.Cascade::parent)
        .containsExactly(items.name());
    assertThat(sourceState).containsEntry("mysql/database/depot", "utf8mb4");
  }

  private static <T> T read(Map<String, String> sourceState, String name, Class<T> type) {
    assertThat(sourceState).containsKey(name);
    T value = SourceStateJson.read(sourceState.get(name), type);
    Sample.assertKept(name, sourceState.get(name), SourceStateJson.write(value));
    return value;
  }
}
