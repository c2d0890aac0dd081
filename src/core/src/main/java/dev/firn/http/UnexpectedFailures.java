package dev.firn.http;

import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs why a request got a 500. A failure's message may quote the request, so it is left out. */
public final class UnexpectedFailures {
  public static final String ANSWER = "The request failed inside Firn, whose log says where.";

  private static final Logger LOG = LoggerFactory.getLogger(UnexpectedFailures.class);
  private static final int FRAMES = 8;

  private UnexpectedFailures() {}

  public static void log(String request, Throwable failure) {
    Throwable cause = ExceptionUtils.getRootCause(failure);
    LOG.warn(
        "{} was answered with 500, because of {}{}",
        request,
        cause.getClass().getName(),
        Arrays.stream(cause.getStackTrace())
            .limit(FRAMES)
            .map(frame -> "\n\tat " + frame)
            .collect(Collectors.joining()));
  }
}
