package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.testing.Database;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InspectorPartsIT {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      MYSQL    |
      POSTGRES |
      POSTGRES | PARTITION BY RANGE (a); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (2); CREATE TABLE high PARTITION OF t DEFAULT
      """)
  void thePartsOfATableHaveEachRowOnce(LocalEngine engine, String partitions) {
    try (Database db = Database.of(engine);
        SourceInspector inspector = inspector(db)) {
      db.execute(
          "CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)) "
              + (partitions == null ? "" : partitions),
          "INSERT INTO t SELECT n % 7, n FROM " + db.numbers(3000));
      SourceTable table = inspector.tables().get(0);
      assertThat(inspector.parts(table, 3, Integer.MAX_VALUE)).isEmpty();
      List<SourceInspector.Part> parts = inspector.parts(table, 3, 1);
      db.execute("INSERT INTO t SELECT n % 9 - 1, -n FROM " + db.numbers(500));

      List<String> inParts = new ArrayList<>();
      for (SourceInspector.Part part : parts) {
        int before = inParts.size();
        part.scan(row -> inParts.add(row.get(0) + "|" + row.get(1)));
        assertThat(inParts).hasSizeGreaterThan(before);
      }

      assertThat(parts).hasSize(3);
      assertThat(inParts.stream().sorted().toList())
          .isEqualTo(db.query("SELECT a, b FROM t").stream().sorted().toList());
    }
  }

  private static SourceInspector inspector(Database db) {
    SourceSettings source = Settings.of(db.settings()).source("src");
    return SourceEngine.of(source).orElseThrow().source(source).inspector();
  }
}
