package dev.firn.bench;

/** Who does the work. */
enum Contender {
  FIRN,
  /** Firn 0.1.0. */
  RELEASE_ONE,
  /** Tuned Kafka Connect with Debezium 3.4, as far as Kafka. */
  PEER,
  /** The same with the newest Debezium, which reads a table on several threads. */
  NEWEST_PEER,
  /** The database's driver alone; see {@link BareRead}. */
  LIMIT;

  @Override
  public String toString() {
    return Scenario.spelling(this);
  }
}
