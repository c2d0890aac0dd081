package dev.firn.ops.ingest;

import java.util.List;
import java.util.stream.Stream;

/** Why a request is not taken. Only its sender is told. */
public final class Rejection extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int MAX_PROBLEMS = 100;

  /**
   * What is wrong with one field.
   *
   * @param record counts from 0
   * @param field empty for the record as a whole
   */
  record Problem(int record, String field, String message) {}

  final int status;
  final transient List<Problem> problems;

  Rejection(int status, String message) {
    this(status, message, List.of());
  }

  private Rejection(int status, String message, List<Problem> problems) {
    super(message, null, false, false);
    this.status = status;
    this.problems = problems;
  }

  static void throwIfAny(Stream<Problem> found) {
    List<Problem> problems = found.limit(MAX_PROBLEMS).toList();
    if (!problems.isEmpty()) {
      Problem first = problems.get(0);
      throw new Rejection(
          400,
          "Nothing was stored. Record %d%s: %s"
              .formatted(
                  first.record(),
                  first.field().isEmpty() ? "" : ", field " + first.field(),
                  first.message()),
          problems);
    }
  }
}
