package dev.firn.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  void run(int passes) throws Exception {
    for (int pass = 0; pass < passes; pass++) {
      for (int i = 0; i < turns.size(); i++) {
        turns.get((pass + i) % turns.size()).take(pass);
      }
    }
  }

  void note(String contender, TimedWork span) {
    List<TimedWork> passes = spans.computeIfAbsent(contender, name -> new ArrayList<>());
    passes.add(span);
    Report.note(
        "Pass %d, %s: %,.0f a second for %.1f s, %.1f CPU s a million",
        passes.size(), contender, span.rate(), span.seconds(), span.cpuPerMillion());
  }

  Spread ratio(String contender, String baseline) {
    return Spread.ofRatios(each(contender, TimedWork::rate), each(baseline, TimedWork::rate));
  }

  /** A row of ratios against the tuned peer, with the peer's defaults in a further column. */
  void reportAgainstPeers(String work, String contender, RatioTarget target) {
    Report.ratio(
        work,
        ratio(contender, Peer.TUNED.label()),
        target,
        spans.containsKey(Peer.DEFAULTS.label())
            ? ratio(contender, Peer.DEFAULTS.label()).text("%.1f×")
            : "not run");
  }

  void reportRates() {
    Report.table("Contender", "Records a second", "CPU s a million", "Launch to first record, s");
    for (String contender : spans.keySet()) {
      Report.row(
          contender,
          Spread.of(each(contender, TimedWork::rate)).text("%,.0f"),
          Spread.of(each(contender, TimedWork::cpuPerMillion)).text("%.1f"),
          Spread.of(each(contender, TimedWork::startSeconds)).text("%.1f"));
    }
  }

  private List<Double> each(String contender, Function<TimedWork, Double> figure) {
    return spans.get(contender).stream().map(figure).toList();
  }
}
