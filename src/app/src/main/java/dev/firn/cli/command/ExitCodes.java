package dev.firn.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.KafkaFaults;
import dev.firn.source.SourceException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import org.apache.camel.util.ObjectHelper;
import org.apache.kafka.common.KafkaException;
import org.slf4j.LoggerFactory;

/** The exit codes, and the one message with which a failure ends a command. */
public final class ExitCodes {

  public static final int OK = 0;
  public static final int FOUND_FAULT = 1;
  public static final int USAGE = 2;
  public static final int UNFINISHED = 3;

  private ExitCodes() {}

  public static int report(Throwable thrown, PrintWriter err, boolean verbose) {
    Throwable failure =
        thrown instanceof KafkaException kafka
            ? KafkaFaults.explain(kafka, "the configured address")
            : thrown;
    if ("json".equals(System.getProperty("firn.log.format"))) {
      // A collector of JSON lines must not lose the one that says why Firn ended.
      LoggerFactory.getLogger(ExitCodes.class).error(describe(failure), thrown);
    } else {
      err.println("firn: " + describe(failure));
      if (verbose) {
        thrown.printStackTrace(err);
      }
    }
    boolean refused =
        failure instanceof SettingsException
            || (failure instanceof SourceException e && e.kind() == SourceException.Kind.REFUSED);
    return refused ? USAGE : UNFINISHED;
  }

  private static String describe(Throwable failure) {
    if (ObjectHelper.getException(InterruptedException.class, failure) != null) {
      return "Stopped before the end.";
    }
    if (failure instanceof FileSystemException file) {
      return "Cannot use %s (%s). Check the path and its permissions."
          .formatted(
              file.getFile(),
              requireNonNullElse(file.getReason(), file.getClass().getSimpleName()));
    }
    return requireNonNullElse(failure.getMessage(), failure.toString());
  }
}
