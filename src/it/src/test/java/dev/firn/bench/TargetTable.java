package dev.firn.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The ratios that have targets. Each is printed once it is known, and all of them at the end. */
final class TargetTable {
  private final List<String[]> rows = new ArrayList<>();

  /** Without a ratio, as when a contender was left out, there is no row. */
  void add(String work, Optional<Spread> ratio, @Nullable RatioTarget target) {
    add(work, ratio, target, Optional.empty());
  }

  /** A contender's rate against both peers. */
  void addAgainstPeers(String work, RotatingPasses race, String timed, RatioTarget target) {
    add(
        work,
        race.ratio(timed, Contender.PEER.toString(), TimedWork::rate),
        target,
        race.ratio(timed, Contender.NEWEST_PEER.toString(), TimedWork::rate));
  }

  private void add(
      String work, Optional<Spread> ratio, @Nullable RatioTarget target, Optional<Spread> newest) {
    if (ratio.isEmpty() && newest.isEmpty()) {
      return;
    }
    String[] row = {
      work,
      Report.ratio(ratio),
      target == null ? "" : target.text(),
      target == null ? "" : ratio.map(target::verdict).orElse(""),
      Report.ratio(newest)
    };
    rows.add(row);
    Report.note(
        "**%s: %s**%s%s",
        work,
        row[1],
        target == null ? "" : ". Target: " + row[2],
        newest.isEmpty() ? "" : ". Against the newest Debezium: " + row[4]);
  }

  void print() {
    if (!rows.isEmpty()) {
      Report.heading("Targets");
      Report.table("Work", "Ratio", "Target", "Met", "Against the newest Debezium");
      rows.forEach(Report::row);
    }
  }
}
