package dev.firn.bench;

/**
 * One timed piece of work.
 *
 * @param cpuSeconds of the contender's own process, meanwhile
 * @param serverSeconds the CPU time of this process, which holds the broker and the stand-in
 * @param startSeconds from the contender's launch until the clock started
 */
record TimedWork(
    long records, double seconds, double cpuSeconds, double serverSeconds, double startSeconds) {
  double rate() {
    return records / seconds;
  }

  double cpuMicros() {
    return cpuSeconds / records * 1e6;
  }

  double serverMicros() {
    return serverSeconds / records * 1e6;
  }

  double secondsFromLaunch() {
    return startSeconds + seconds;
  }
}
