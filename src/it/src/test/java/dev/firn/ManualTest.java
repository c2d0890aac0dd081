package dev.firn;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's links lead somewhere, and its reference says what the code says. */
class ManualTest {
  private static final Path ROOT = Path.of("");
  private static final Path INDEX = Path.of("docs/README.md");

  private static final Set<String> CONTRIBUTOR_PAGES =
      Set.of("architecture.md", "formats.md", "snowflake-sql.md", "stand-in.md");

  private static final String RENEW = "mvn test -Dquick -Dtest=ManualTest -Dfirn.write-docs";
  private static final Pattern GENERATED =
      Pattern.compile("(?s)(<!-- generated (\\w+) -->\n).*?(<!-- end -->)");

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
    for (Path page : files("\\.md", "docs")) {
      if (CONTRIBUTOR_PAGES.contains(name(page))) {
        assertThat(links(Path.of("CONTRIBUTING.md"))).contains("docs/" + name(page));
      } else if (!page.equals(INDEX)) {
        assertThat(links(INDEX)).contains(name(page));
      }
    }
  }

  @Test
  void theCommandsAreTheProgramsOwn() throws IOException {
    assertCurrent(Path.of("docs/commands.md"), ReferenceTables.commands());
  }

  @Test
  void everySettingIsListedWithItsDefaultAndAMeaning() throws IOException {
    Path page = Path.of("docs/settings.md");
    assertCurrent(page, ReferenceTables.settings(Files.readString(page)));
    assertThat(find("(?m)^\\| `([^`]+)` .*\\| \\|$", Files.readString(page)))
        .as("Write the meanings of these keys in %s", page)
        .isEmpty();
  }

  @Test
  void theKameletsAreThoseOfTheirFiles() throws IOException {
    assertCurrent(Path.of("docs/kamelets.md"), ReferenceTables.kamelets());
  }

  @Test
  void theEndpointsOptionsAreThoseOfItsCatalog() throws IOException {
    assertCurrent(Path.of("docs/snowflake-endpoint.md"), ReferenceTables.endpoint());
  }

  /** With {@code -Dfirn.write-docs}, first writes the parts between the page's markers. */
  private static void assertCurrent(Path page, Map<String, String> parts) throws IOException {
    String text = Files.readString(page);
    assertThat(GENERATED.matcher(text).results().map(part -> part.group(2)))
        .as("The <!-- generated NAME --> markers in %s", page)
        .containsExactlyInAnyOrderElementsOf(parts.keySet());
    String current =
        GENERATED
            .matcher(text)
            .replaceAll(
                part -> "$1\n" + Matcher.quoteReplacement(parts.get(part.group(2))) + "\n$3");
    if (System.getProperty("firn.write-docs") != null) {
      Files.writeString(page, current);
    }
    assertThat(Files.readAllLines(page))
        .as("%s differs from the code. Renew it with: %s", page, RENEW)
        .containsExactlyElementsOf(current.lines().toList());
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
