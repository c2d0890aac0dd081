package dev.firn.wiring.userroutes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.TextNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * Camel takes only scalars as parameters, so a YAML list becomes text with commas. Every line keeps
 * its number, for Camel's errors and Firn's.
 */
final class ParameterLists {
  /** Of a kamelet or an endpoint, and of a Pipe's step. */
  private static final Set<String> HOLDERS = Set.of("parameters", "properties");

  private record Edit(Mark from, Mark to, String text) {}

  private ParameterLists() {}

  static String toText(String yaml) {
    List<Edit> edits = new ArrayList<>();
    try {
      new Compose(LoadSettings.builder().build())
          .composeAllFromString(yaml)
          .forEach(document -> find(document, false, edits));
    } catch (YamlEngineException malformed) {
      // Camel reports it.
      return yaml;
    }
    StringBuilder text = new StringBuilder(yaml);
    edits.stream()
        .distinct()
        .sorted(Comparator.comparingInt(edit -> -edit.from.getIndex()))
        .forEach(
            edit ->
                text.replace(
                    yaml.offsetByCodePoints(0, edit.from.getIndex()),
                    yaml.offsetByCodePoints(0, edit.to.getIndex()),
                    edit.text));
    return text.toString();
  }

  private static void find(Node node, boolean areParameters, List<Edit> edits) {
    if (node.isRecursive()) {
      return;
    }
    if (node instanceof SequenceNode list) {
      list.getValue().forEach(item -> find(item, false, edits));
    } else if (node instanceof MappingNode map) {
      for (NodeTuple entry : map.getValue()) {
        if (areParameters && entry.getValueNode() instanceof SequenceNode list) {
          edit(entry.getKeyNode(), list).ifPresent(edits::add);
        } else if (entry.getKeyNode() instanceof ScalarNode key) {
          find(entry.getValueNode(), HOLDERS.contains(key.getValue()), edits);
        }
      }
    }
  }

  private static Optional<Edit> edit(Node key, SequenceNode list) {
    List<Node> items = list.getValue();
    // An anchor's other uses have no place of their own in the text.
    if (list.getAnchor().isPresent()
        || !items.stream()
            .allMatch(item -> item instanceof ScalarNode && item.getAnchor().isEmpty())) {
      return Optional.empty();
    }
    Node last = list.getFlowStyle() == FlowStyle.FLOW ? list : items.get(items.size() - 1);
    Mark from = key.getEndMark().orElseThrow();
    Mark to = last.getEndMark().orElseThrow();
    String joined =
        items.stream().map(item -> quoted(((ScalarNode) item).getValue())).collect(joining(", "));
    String lineEnds = ("\n" + " ".repeat(to.getColumn())).repeat(to.getLine() - from.getLine());
    return Optional.of(new Edit(from, to, ": " + new TextNode(joined) + lineEnds));
  }

  /** The comma of a type such as {@code decimal(10,2)} needs no quotes. */
  private static String quoted(String item) {
    return item.replaceAll("\\([^)]*\\)", "").contains(",") ? '"' + item + '"' : item;
  }
}
