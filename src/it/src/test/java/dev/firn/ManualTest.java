package dev.firn;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.cli.Firn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** The manual's links lead somewhere, and its table of commands is the program's. */
class ManualTest {
  private static final Path ROOT = Path.of("");
  private static final Path INDEX = Path.of("docs/README.md");

  /** Every command takes these, so the page names them once, outside its table. */
  private static final Set<String> COMMON_OPTIONS =
      Set.of("--config", "--verbose", "--log-json", "--help", "--version");

  @Test
  void everyRelativeLinkAndAnchorResolves() throws IOException {
    List<Path> pages = files("\\.md", "README.md", "CONTRIBUTING.md", "docs", "config");
    assertThat(pages).contains(INDEX);
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (String link : links(page)) {
        if (!resolves(page.resolveSibling(""), link.startsWith("#") ? name(page) + link : link)) {
          broken.add(page + ": " + link);
        }
      }
      String text = prose(page);
      find("\\]\\[([^\\]]+)\\]", text).stream()
          .filter(label -> !text.contains("\n[" + label + "]: "))
          .forEach(label -> broken.add(page + ": [" + label + "]"));
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void everyPageThatMessagesAndCommentsNameExists() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Path file :
        files("\\.(java|yaml|properties)", "src", "routes", "kamelets", "config", "compose.yaml")) {
      for (String link :
          find("(?<![\\w/])(docs/[\\w-]+\\.md(#[\\w-]+)?)", Files.readString(file))) {
        if (!resolves(ROOT, link)) {
          broken.add(file + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void theIndexHasEveryPage() throws IOException {
    assertThat(links(INDEX))
        .containsAll(
            files("\\.md", "docs").stream()
                .filter(page -> !page.equals(INDEX))
                .map(ManualTest::name)
                .toList());
  }

  @Test
  void theTableOfCommandsHasEveryCommandAndOption() throws IOException {
    Map<String, Set<String>> real = new HashMap<>();
    Firn.commandLine()
        .getSubcommands()
        .forEach((name, command) -> real.put(name, options(command)));

    Map<String, Set<String>> listed = new HashMap<>();
    for (String usage :
        find("(?m)^\\| `([a-z][^`]*)` \\|", Files.readString(Path.of("docs/commands.md")))) {
      listed.put(usage.split(" ", 2)[0], new TreeSet<>(find("(--[a-z-]+)", usage)));
    }
    String setupOptions =
        String.join(" ", find("(?m)^\\| (`--.*?) \\|", Files.readString(Path.of("docs/setup.md"))));
    listed.put("setup", new TreeSet<>(find("(--[a-z-]+)", setupOptions)));
    assertThat(listed).containsExactlyInAnyOrderEntriesOf(real);
  }

  private static Set<String> options(CommandLine command) {
    Set<String> names = new TreeSet<>();
    command.getCommandSpec().options().stream()
        .filter(option -> !option.hidden())
        .map(OptionSpec::longestName)
        .forEach(names::add);
    command.getSubcommands().values().forEach(inner -> names.addAll(options(inner)));
    names.removeAll(COMMON_OPTIONS);
    return names;
  }

  private static List<String> links(Path page) throws IOException {
    return find("(?m)(?:\\]\\(|^\\[[^\\]]+\\]: )(?!https?:)([^\\s)]+)", prose(page));
  }

  private static boolean resolves(Path folder, String link) throws IOException {
    String[] parts = link.split("#", 2);
    Path target = folder.resolve(parts[0]);
    return Files.exists(target) && (parts.length == 1 || anchors(target).contains(parts[1]));
  }

  /** As GitHub makes them of the headings. */
  private static List<String> anchors(Path page) throws IOException {
    return find("(?m)^#+ (.+)", withoutBlocks(page)).stream()
        .map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\w -]", ""))
        .map(heading -> heading.replace(' ', '-'))
        .toList();
  }

  private static String prose(Path page) throws IOException {
    return withoutBlocks(page).replaceAll("`[^`\n]*`", "code");
  }

  private static String withoutBlocks(Path page) throws IOException {
    return Files.readString(page).replaceAll("(?ms)^ *```.*?^ *```", "");
  }

  private static List<String> find(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1)).toList();
  }

  private static String name(Path page) {
    return page.getFileName().toString();
  }

  private static List<Path> files(String ending, String... roots) throws IOException {
    List<Path> found = new ArrayList<>();
    for (String root : roots) {
      try (Stream<Path> files = Files.walk(Path.of(root))) {
        files.filter(file -> name(file).matches(".*" + ending)).forEach(found::add);
      }
    }
    return found;
  }
}
