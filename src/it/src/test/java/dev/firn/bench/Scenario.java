package dev.firn.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import picocli.CommandLine;

/** What can be run, in the order in which it is. */
enum Scenario {
  FIRST_LOAD,
  BACKLOG,
  LATENCY,
  MEMORY,
  GROWTH,
  TABLES,
  MANY_TABLES,
  BILL,
  ROUND_TRIPS;

  static Scenario named(String name) {
    return Stream.of(values())
        .filter(scenario -> scenario.toString().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new CommandLine.TypeConversionException(
                    "there is no scenario " + name + ". Choose from " + List.of(values())));
  }

  /** The others run once, on a source and by a method of their own. */
  boolean isForEachSource() {
    return this != BILL && this != ROUND_TRIPS;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
