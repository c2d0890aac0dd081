package dev.firn.bench;

/**
 * One timed piece of work.
 *
 * @param records how many became visible during the seconds
 * @param cpuSeconds of the contender's own process, meanwhile
 * @param startSeconds from its launch until the clock started
 */
record TimedWork(double records, double seconds, double cpuSeconds, double startSeconds) {
  double rate() {
    return records / seconds;
  }

  double cpuPerMillion() {
    return cpuSeconds / records * 1e6;
  }

  TimedWork scaled(double factor) {
    return new TimedWork(records * factor, seconds, cpuSeconds, startSeconds);
  }
}
