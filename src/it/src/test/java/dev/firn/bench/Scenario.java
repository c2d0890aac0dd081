package dev.firn.bench;

import java.util.List;
import java.util.Locale;

/** What can be run. */
enum Scenario {
  /** A first load, until the warehouse has every byte. */
  STAGED(Contender.PEER, Contender.NEWEST_PEER),
  /** A first load to finished tables, and its {@code verify}. */
  FIRST_LOAD(Contender.PEER, Contender.NEWEST_PEER),
  /** A backlog to Kafka, and then from there to the change log. */
  BACKLOG(Contender.PEER, Contender.NEWEST_PEER, Contender.RELEASE_ONE),
  /** A backlog to finished tables, with all stages at once. */
  CATCH_UP(Contender.RELEASE_ONE),
  /** A backlog, while the stand-in holds each channel to Snowflake's limits. */
  CHANNEL_LIMITS,
  TABLES,
  INTERFACES(Contender.RELEASE_ONE),
  LATENCY(Contender.PEER),
  /** From a commit until the live views show it. */
  LIVE,
  MEMORY,
  BILL,
  ROUND_TRIPS;

  @SuppressWarnings("ImmutableEnumChecker") // Made by List.of.
  private final List<Contender> baselines;

  Scenario(Contender... baselines) {
    this.baselines = List.of(baselines);
  }

  /** A constant's name on the command line. */
  static String spelling(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The contenders beside Firn that have to be fetched or built for it. */
  List<Contender> baselines() {
    return baselines;
  }

  /** The others run once, on a source of their own. */
  boolean isForEachSource() {
    return this != INTERFACES && this != BILL && this != ROUND_TRIPS;
  }

  @Override
  public String toString() {
    return spelling(this);
  }
}
