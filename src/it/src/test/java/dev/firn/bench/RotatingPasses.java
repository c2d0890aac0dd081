package dev.firn.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Runs contenders in turn, in an order that rotates with each pass, and keeps their times. */
final class RotatingPasses {
  interface Turn {
    void take(int pass) throws Exception;
  }

  private final List<Turn> turns = new ArrayList<>();
  private final Map<String, List<TimedWork>> spans = new LinkedHashMap<>();

  void enter(Turn turn) {
    turns.add(turn);
  }

  /** Each turn is taken so often, and is then forgotten. Its times are kept. */
  void run(int passes) throws Exception {
    for (int pass = 0; pass < passes; pass++) {
      for (int i = 0; i < turns.size(); i++) {
        turns.get((pass + i) % turns.size()).take(pass);
      }
    }
    turns.clear();
  }

  void note(String timed, TimedWork span) {
    List<TimedWork> passes = spans.computeIfAbsent(timed, name -> new ArrayList<>());
    passes.add(span);
    if (span.records() == 1) {
      Report.note(
          "Pass %d, %s: %.2f s, and %.2f s of CPU",
          passes.size(), timed, span.seconds(), span.cpuSeconds());
      return;
    }
    Report.note(
        "Pass %d, %s: %,.0f a second for %.2f s. CPU for each: %.1f µs, and %.1f in the broker and the stand-in",
        passes.size(), timed, span.rate(), span.seconds(), span.cpuMicros(), span.serverMicros());
  }

  /** Empty unless it ran. */
  Optional<Spread> figure(String timed, Function<TimedWork, Double> figure) {
    return each(timed, figure).map(Spread::of);
  }

  /** Empty unless both ran. */
  Optional<Spread> ratio(String timed, String baseline, Function<TimedWork, Double> figure) {
    return ratio(timed, figure, baseline, figure);
  }

  Optional<Spread> ratio(
      String timed,
      Function<TimedWork, Double> figure,
      String baseline,
      Function<TimedWork, Double> baselineFigure) {
    return each(timed, figure)
        .flatMap(
            these -> each(baseline, baselineFigure).map(those -> Spread.ofRatios(these, those)));
  }

  void reportRates() {
    Report.table("Contender", "Rows a second", "Own CPU for each, µs", "Launch to first read, s");
    for (String timed : spans.keySet()) {
      Report.row(
          timed,
          figure(timed, TimedWork::rate).orElseThrow().text("%,.0f"),
          figure(timed, TimedWork::cpuMicros).orElseThrow().text("%.1f"),
          figure(timed, TimedWork::startSeconds).orElseThrow().text("%.1f"));
    }
  }

  private Optional<List<Double>> each(String timed, Function<TimedWork, Double> figure) {
    return Optional.ofNullable(spans.get(timed))
        .map(passes -> passes.stream().map(figure).toList());
  }
}
