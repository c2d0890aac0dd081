package dev.firn.wiring.userroutes;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.NamedNode;
import org.apache.camel.model.EndpointRequiredDefinition;
import org.apache.camel.model.KameletDefinition;
import org.jspecify.annotations.Nullable;

/**
 * A call of a kamelet that does not exist, or without a parameter that it needs. Camel names the
 * kamelet, but not which of its calls is wrong.
 *
 * @param parameter null if it is the kamelet that is missing
 */
record KameletCallError(String kamelet, @Nullable String parameter) {
  private static final Pattern NO_KAMELET =
      Pattern.compile("Resource not found: \\S*/([^/]+)\\.kamelet\\.yaml");
  private static final Pattern NO_PARAMETER =
      Pattern.compile(
          "Route template (\\S+) the following mandatory parameters must be provided: ([\\w.-]+)");

  static Optional<KameletCallError> in(String complaint) {
    Matcher kamelet = NO_KAMELET.matcher(complaint);
    Matcher parameter = NO_PARAMETER.matcher(complaint);
    if (kamelet.find()) {
      return Optional.of(new KameletCallError(kamelet.group(1), null));
    }
    return parameter.find()
        ? Optional.of(new KameletCallError(parameter.group(1), parameter.group(2)))
        : Optional.empty();
  }

  boolean isAt(NamedNode node) {
    String uri =
        node instanceof KameletDefinition call
            ? "kamelet:" + call.getName()
            : node instanceof EndpointRequiredDefinition end ? end.getEndpointUri() : "";
    return uri.matches("(?s)kamelet:/*" + Pattern.quote(kamelet) + "([/?].*)?")
        && (parameter == null || !uri.matches("(?s).*[?&]" + Pattern.quote(parameter) + "=.*"));
  }

  String advice() {
    return parameter == null
        ? "There is no kamelet %s. Correct the name, or give --kamelets the folder that has it."
            .formatted(kamelet)
        : "%s needs the parameter %s.".formatted(kamelet, parameter);
  }
}
