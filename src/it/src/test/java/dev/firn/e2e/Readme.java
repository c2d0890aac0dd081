package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What README.md tells its reader to type. */
final class Readme {

  /** A call of the launcher, without the launcher's own name. */
  record Command(List<String> arguments, boolean background) {
    String name() {
      return arguments.get(0);
    }

    String[] toArray() {
      return arguments.toArray(String[]::new);
    }
  }

  private static final Pattern WORD = Pattern.compile("'([^']*)'|[\\w./=:@,-]+");

  private final String text;

  Readme() throws IOException {
    text = Files.readString(Path.of("README.md"));
  }

  /** Every call, in a block or in a sentence, in the order of the page. */
  List<Command> commands() {
    return find("(?m)\\./firn ([^`\n]*?) *(&)? *(#.*|`|$)").stream().map(Readme::command).toList();
  }

  Command demo() {
    List<Command> demos = commands().stream().filter(each -> each.name().equals("demo")).toList();
    assertThat(demos).hasSize(1);
    return demos.get(0);
  }

  /** The lines of all blocks in a language, without comments. */
  List<String> lines(String language) {
    return find("(?ms)^```" + language + "\n(.*?)^```").stream()
        .flatMap(block -> block.group(1).lines())
        .map(line -> line.replaceFirst("(^| )#.*", "").strip())
        .filter(line -> !line.isEmpty())
        .toList();
  }

  private List<MatchResult> find(String regex) {
    return Pattern.compile(regex).matcher(text).results().toList();
  }

  private static Command command(MatchResult call) {
    assertThat(WORD.matcher(call.group(1)).replaceAll(""))
        .as("What only a shell could run in %s", call.group())
        .isBlank();
    return new Command(
        WORD.matcher(call.group(1))
            .results()
            .map(word -> word.group(1) == null ? word.group() : word.group(1))
            .toList(),
        call.group(2) != null);
  }
}
