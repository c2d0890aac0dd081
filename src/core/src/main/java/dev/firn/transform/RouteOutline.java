package dev.firn.transform;

import dev.firn.change.ActionCall;
import dev.firn.transform.action.StepMismatchException;
import java.io.BufferedReader;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.NamedNode;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.Resource;
import org.jspecify.annotations.Nullable;

/**
 * Learns what a route does, by going through it once without a row. Kamelets are entered, actions
 * report themselves, and every other step is noted instead of run.
 */
final class RouteOutline {
  static final String PROPERTY = "FirnRouteOutline";

  private static final Pattern ACTION = Pattern.compile("firn-[a-z-]+-action");

  final List<ActionCall> actions = new ArrayList<>();

  /** Every step with its parameters, in order. It may hold secrets. */
  final StringBuilder text = new StringBuilder();

  final List<OwnStep> ownSteps = new ArrayList<>();

  record OwnStep(String where, String text) {}

  /** The step of the user's route that has been reached. */
  String where = "";

  static String where(NamedNode node, @Nullable Resource file) {
    try (Reader text = file == null ? Reader.nullReader() : file.getReader()) {
      return String.valueOf(node.getLocation()).replaceFirst("^file:", "")
          + " line "
          + StepLineNumbers.of(node, new BufferedReader(text).lines());
    } catch (Exception e) {
      throw RuntimeCamelException.wrapRuntimeCamelException(e);
    }
  }

  void addAction(String kind, Map<String, String> options) {
    actions.add(new ActionCall(kind, new TreeMap<>(options), where));
    text.append(kind).append(options.values()).append('\n');
  }

  void addOwnStep(String step, Exchange exchange) {
    Matcher action = ACTION.matcher(step);
    if (action.find()) {
      exchange.setException(
          new StepMismatchException(
              "%s: %s is inside a choice, filter or other block, and a table has one shape for all of its rows. Make it a step of the route itself."
                  .formatted(where, action.group())));
    }
    ownSteps.add(new OwnStep(where, step));
    text.append(step).append('\n');
  }
}
