package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.Column;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * For a longer run, set the system properties {@code firn.seeds} and {@code firn.firstSeed}. {@code
 * firn.method} chooses {@code apply.with}.
 */
class RandomChangesIT {

  private static final int SEEDS = Integer.getInteger("firn.seeds", 4);
  private static final int FIRST_SEED = Integer.getInteger("firn.firstSeed", 1);
  private static final String METHOD = System.getProperty("firn.method", "merge");
  private static final int ROUNDS = 8;

  static Stream<Arguments> runs() {
    TableMode[] modes =
        METHOD.equals("dynamic-table") ? new TableMode[] {TableMode.REPLICA} : TableMode.values();
    return IntStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
        .mapToObj(seed -> Arguments.of(modes[seed % modes.length], seed));
  }

  @ParameterizedTest
  @MethodSource("runs")
  void theWarehouseFollowsTheModel(TableMode mode, int seed) throws SQLException {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    try (ApplyFixture fixture =
        new ApplyFixture(
            "table.all.mode=" + mode.setting(),
            "table.all.dropped-columns=" + (random.nextBoolean() ? "keep" : "drop"),
            "apply.with=" + METHOD,
            "apply.log-retention=0s")) {
      List<RandomSource> sources =
          List.of(
              new RandomSource(fixture.capture.table("keyed"), true, random),
              new RandomSource(fixture.capture.table("keyless"), false, random));
      boolean isMerged = mode != TableMode.LOG && !METHOD.equals("dynamic-table");
      sources.forEach(source -> source.takesBulkChanges = isMerged);
      if (random.nextInt(4) == 0) {
        fixture.applyAll();
      } else {
        sources.forEach(RandomSource::beginFirstLoad);
      }
      for (int round = 0; round < ROUNDS; round++) {
        for (int steps = 1 + random.nextInt(10); steps > 0; steps--) {
          sources.forEach(RandomSource::step);
          fixture.capture.commit();
        }
        sources.stream()
            .filter(source -> random.nextBoolean())
            .forEach(RandomSource::finishSnapshot);
        disturb(fixture, sources.get(random.nextInt(2)).table, random);
        if (sources.stream().allMatch(RandomSource::isLoading)) {
          fixture.apply();
          continue;
        }
        fixture.applyAll();
        sources.stream()
            .filter(source -> !source.isLoading())
            .forEach(source -> check(fixture, mode, source));
      }

      sources.forEach(RandomSource::finishSnapshot);
      fixture.applyAll();
      String sizes = "SELECT (SELECT COUNT(*) FROM KEYED), (SELECT COUNT(*) FROM KEYLESS)";
      List<String> before = fixture.sql(sizes);
      sources.forEach(source -> source.beginSnapshot(false));
      sources.forEach(RandomSource::finishSnapshot);
      fixture.applyAll();
      sources.forEach(source -> check(fixture, mode, source));
      if (mode != TableMode.LOG) {
        assertThat(fixture.sql(sizes)).as("sizes after a repeated snapshot").isEqualTo(before);
      }
    }
  }

  static IntStream seedsOfConversions() {
    return IntStream.range(FIRST_SEED, FIRST_SEED + Math.max(1, SEEDS / 4));
  }

  /** With changes that wait, snapshots under way, and kills. Only the present rows are known. */
  @ParameterizedTest
  @MethodSource("seedsOfConversions")
  void theModeCanChangeAtAnyTime(int seed) throws SQLException {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    List<TableMode> modes = List.of(TableMode.REPLICA, TableMode.SOFT_DELETE, TableMode.HISTORY);
    try (ApplyFixture fixture =
        new ApplyFixture("apply.with=" + (METHOD.equals("task") ? METHOD : "merge"))) {
      List<RandomSource> sources =
          List.of(
              new RandomSource(fixture.capture.table("keyed"), true, random),
              new RandomSource(fixture.capture.table("keyless"), false, random));
      sources.forEach(source -> source.takesBulkChanges = true);
      sources.forEach(source -> source.keptItsKey = false);
      fixture.applyAll();
      for (int round = 0; round < ROUNDS; round++) {
        for (int steps = 1 + random.nextInt(10); steps > 0; steps--) {
          sources.forEach(RandomSource::step);
          fixture.capture.commit();
        }
        sources.stream()
            .filter(source -> random.nextBoolean())
            .forEach(RandomSource::finishSnapshot);
        fixture.restart("table.all.mode=" + modes.get(random.nextInt(3)).setting());
        disturb(fixture, sources.get(random.nextInt(2)).table, random);
        TableMode mode = modes.get(random.nextInt(3));
        fixture.restart("table.all.mode=" + mode.setting());
        fixture.apply();
        sources.forEach(source -> fixture.resume(source.table));
        fixture.apply();
        sources.stream()
            .filter(source -> !source.isLoading())
            .forEach(source -> check(fixture, mode, source));
      }
    }
  }

  private static void disturb(ApplyFixture fixture, FakeTable table, Random random) {
    int choice = random.nextInt(6);
    if (choice == 0) {
      fixture.loader.repeat(table, 5);
    } else if (choice == 1) {
      fixture.loader.skip(table.lastSeq(), 1);
    } else if (choice == 2) {
      AtomicInteger left = new AtomicInteger(random.nextInt(20));
      fixture.process.dieAt(sql -> left.getAndDecrement() == 0);
      fixture.capture.urge();
      fixture.tick();
      fixture.restart();
    }
  }

  private static void check(ApplyFixture fixture, TableMode mode, RandomSource source) {
    source.noteApplied();
    AppliedTable applied = fixture.applied(source.table);
    String table = QualifiedName.of(applied.target()).sql();
    if (mode == TableMode.LOG) {
      assertThat(fixture.sql("SELECT COUNT(*) FROM " + table))
          .containsExactly(Long.toString(source.table.changes()));
      assertThat(fixture.columns(table)).containsAll(applied.columns().values());
      return;
    }
    List<Column> columns = source.table.schema().columns();
    List<Integer> filled =
        IntStream.range(0, columns.size())
            .filter(place -> !source.unfilled.contains(columns.get(place).id()))
            .boxed()
            .toList();
    List<String> names = filled.stream().map(place -> columns.get(place).name()).toList();
    assertThat(names.stream().map(applied.columns()::get))
        .containsExactlyElementsOf(
            names.stream().map(name -> name.toUpperCase(Locale.ROOT)).toList());
    String values =
        Sql.list(
            names,
            name ->
                "COALESCE(%s::VARCHAR, GET(_FIRN_OVERFLOW, %s)::VARCHAR)"
                    .formatted(name, Sql.text(name.toUpperCase(Locale.ROOT))));
    String live =
        mode == TableMode.HISTORY
            ? "_FIRN_CURRENT"
            : mode == TableMode.SOFT_DELETE ? "NOT _FIRN_DELETED" : "TRUE";
    assertThat(fixture.rows("SELECT %s FROM %s WHERE %s".formatted(values, table, live)))
        .as("rows of %s", table)
        .containsExactlyInAnyOrderElementsOf(
            source.rows.stream()
                .map(row -> filled.stream().map(row::get).map(String::valueOf).toList())
                .toList());

    if (mode == TableMode.SOFT_DELETE && source.keptItsKey) {
      assertThat(fixture.sql("SELECT ID, N FROM " + table))
          .as("last values")
          .containsExactlyInAnyOrderElementsOf(
              source.lastWrites.entrySet().stream()
                  .map(last -> last.getKey() + " " + last.getValue())
                  .toList());
    } else if (mode == TableMode.HISTORY && source.keptItsKey) {
      assertThat(fixture.sql("SELECT N FROM " + table))
          .as("versions")
          .containsExactlyInAnyOrderElementsOf(
              source.versions.stream().map(String::valueOf).toList());
      assertThat(
              fixture.sql(
                  """
                  SELECT N FROM %s QUALIFY _FIRN_VALID_TO < _FIRN_VALID_FROM OR _FIRN_CURRENT <> (_FIRN_VALID_TO IS NULL)
                    OR COALESCE(_FIRN_VALID_TO, '9999-01-01'::TIMESTAMP_TZ) > LEAD(_FIRN_VALID_FROM) OVER (PARTITION BY ID ORDER BY N)"""
                      .formatted(table)))
          .as("versions that overlap")
          .isEmpty();
    }
  }
}
