package dev.firn.bench;

import dev.firn.demo.database.LocalEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;

/** The scenarios memory and growth. They share one large table, and each step runs once. */
final class Scale {
  private static final int GROWTH = 10;

  /** What "the same memory" allows, for a peak that is sampled. */
  private static final RatioTarget SAME_MEMORY = RatioTarget.atMost(1.25);

  private record Step(String work, double seconds, double live, double kept, double resident) {}

  private record Size(Step load, Step verify) {}

  private final SharedServers lab;
  private final LocalEngine engine;
  private final List<Step> steps = new ArrayList<>();

  Scale(SharedServers lab, LocalEngine engine) {
    this.lab = lab;
    this.engine = engine;
  }

  void run(boolean memory, boolean growth) throws Exception {
    int rows = lab.options().rows;
    if (memory) {
      load(TableProfile.HUGE, TableProfile.HUGE.rows(rows), this::hugeChanges);
    }
    Optional<Size> small =
        growth
            ? Optional.of(load(TableProfile.NARROW, rows, (data, firn, run) -> run))
            : Optional.empty();
    Size large =
        load(
            TableProfile.NARROW,
            rows * GROWTH,
            memory ? this::manyChanges : (data, firn, run) -> run);
    Report.table(
        "Work, in a heap of 512 MB",
        "Seconds",
        "Live heap, MB",
        "Heap after any collection, MB",
        "RSS, MB");
    steps.forEach(
        step ->
            Report.row(
                step.work(),
                Report.text("%.1f", step.seconds()),
                Report.text("%.0f", step.live()),
                Report.text("%.0f", step.kept()),
                Report.text("%.0f", step.resident())));
    if (small.isPresent()) {
      Report.ratios();
      compare("first load", large.load(), small.get().load());
      compare("verify", large.verify(), small.get().verify());
    }
    if (memory) {
      Report.paragraph(
          "Target met: `run` kept to its heap, since running out of it ends the benchmark.");
    }
  }

  /** What happens between the first load and verify. It returns the {@code run} that is up. */
  private interface Changes {
    ContenderProcess make(Dataset data, Installation firn, ContenderProcess run) throws Exception;
  }

  private Size load(TableProfile shape, int rows, Changes changes) throws Exception {
    String table = Report.text(shape == TableProfile.HUGE ? "%,d rows of 1 MB" : "%,d rows", rows);
    try (Dataset data = lab.dataset(engine, shape, rows);
        Installation firn = new Installation(lab, data)) {
      ContenderProcess first = firn.run();
      Step load =
          step(
              "First load of " + table,
              first,
              () -> FirstLoad.toTables(firn, first, rows).seconds());
      ContenderProcess last = changes.make(data, firn, first);
      ContenderProcess verify = firn.startVerify();
      return new Size(
          load,
          step(
              "`verify` of " + table,
              verify,
              () -> {
                verify.requireSuccessBeside(last);
                return verify.ageSeconds();
              }));
    }
  }

  private ContenderProcess hugeChanges(Dataset data, Installation firn, ContenderProcess run)
      throws Exception {
    run.stop();
    // Either is more than fits the heap. PostgreSQL logs the large value only for the fifth of the
    // changes that are inserts. MySQL logs it for each, and twice for an update.
    long changes = data.change(engine == LocalEngine.POSTGRES ? 3_000 : 400, 1);
    return catchUp(firn, changes, "A backlog of %,d changes to rows of 1 MB");
  }

  private ContenderProcess manyChanges(Dataset data, Installation firn, ContenderProcess run)
      throws Exception {
    int changes = data.table().rows() / 4;
    run.stop();
    data.database().execute(data.table().update(changes));
    catchUp(firn, changes, "One transaction of %,d rows").stop();
    return catchUp(firn, data.change(changes, 1), "A backlog of %,d changes");
  }

  private ContenderProcess catchUp(Installation firn, long changes, String work) throws Exception {
    ProgressWatch progress = firn.progress();
    long goal = progress.inKafka() + changes;
    ContenderProcess run = firn.run();
    step(
        Report.text(work, changes),
        run,
        () -> {
          Stopwatch.await(run, progress::inLog, goal);
          firn.applyNow(run);
          Stopwatch.await(run, progress::inTables, goal);
          return run.ageSeconds();
        });
    return run;
  }

  private Step step(String work, ContenderProcess child, Callable<Double> timed) throws Exception {
    Footprint footprint = Footprint.collecting(child);
    double seconds;
    try (footprint) {
      seconds = timed.call();
    }
    Step step =
        new Step(
            work,
            seconds,
            footprint.liveMegabytes(),
            footprint.keptMegabytes(),
            footprint.residentMegabytes());
    Report.note(
        "%s: %.1f s, live heap %.0f MB, RSS %.0f MB", work, seconds, step.live(), step.resident());
    steps.add(step);
    return step;
  }

  private static void compare(String work, Step large, Step small) {
    Report.ratio(
        "Ten times the rows: time of " + work,
        Spread.of(List.of(large.seconds() / small.seconds())),
        RatioTarget.atMost(GROWTH + 1));
    Report.ratio(
        "Ten times the rows: live heap of " + work,
        Spread.of(List.of(large.live() / small.live())),
        SAME_MEMORY);
  }
}
