package dev.firn.wiring.userroutes;

import static dev.firn.wiring.userroutes.RouteCalls.mayBeEqual;

import dev.firn.config.properties.SettingsException;
import dev.firn.wiring.userroutes.RouteCalls.Call;
import dev.firn.wiring.userroutes.RouteCalls.Position;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.util.FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Compares a user's copy of a built-in route with the original, which is the only list of its
 * steps. A copy may gain any steps. Without one of Firn's, the later ones would report work that
 * was not done.
 */
final class RequiredSteps {

  /** It does nothing in a copy, whose steps must see every record, and older copies lack it. */
  private static final String SHORT_WAY = "mapPlainRecords";

  private RequiredSteps() {}

  static void require(
      RouteTemplateDefinition original, RouteDefinition copy, Path file, CamelContext camel) {
    List<Call> required = new ArrayList<>(RouteCalls.of(original.getRoute(), camel));
    required.removeIf(call -> label(call.name()).equals(SHORT_WAY));
    String violation = violation(required, RouteCalls.of(copy, camel));
    if (violation != null) {
      String originalFile = FileUtil.stripPath(original.getResource().getLocation());
      throw new SettingsException(
          "%s: The copy of the route %s %s. Give it the steps of Firn's routes/%s, with their filters and in their order; after an upgrade, copy that file again."
              .formatted(file, original.getId(), violation, originalFile));
    }
  }

  private static @Nullable String violation(List<Call> required, List<Call> present) {
    List<Call> unclaimed = new ArrayList<>(present);
    for (Call call : required) {
      int at = indexOf(call, unclaimed, 0);
      if (at < 0) {
        return "lacks the step " + label(call.name());
      }
      unclaimed.remove(at);
    }
    int from = 0;
    int end = 0;
    Position previous = Position.IN_SEQUENCE;
    for (Call call : required) {
      if (call.position() == Position.IN_ERROR_HANDLER) {
        continue; // It runs when a step fails, wherever it is written.
      }
      // The branches of a choice have no order.
      from = previous == Position.IN_CHOICE && call.position() == previous ? from : end;
      previous = call.position();
      int at = indexOf(call, present, from);
      if (at < 0) {
        return "has the step %s before %s"
            .formatted(label(call.name()), label(present.get(from - 1).name()));
      }
      for (String filter : call.filters()) {
        if (present.get(at).filters().stream().noneMatch(each -> mayBeEqual(each, filter))) {
          return "has the step %s outside the filter %s"
              .formatted(label(call.name()), label(filter));
        }
      }
      end = Math.max(end, at + 1);
    }
    return null;
  }

  private static int indexOf(Call wanted, List<Call> calls, int from) {
    return IntStream.range(from, calls.size())
        .filter(at -> mayBeEqual(calls.get(at).name(), wanted.name()))
        .findFirst()
        .orElse(-1);
  }

  /** A bean's method, or a processor without the source's name. */
  private static String label(String name) {
    return name.replaceFirst(".*\\.|-.*", "");
  }
}
