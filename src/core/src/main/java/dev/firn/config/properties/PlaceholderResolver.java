package dev.firn.config.properties;

import static org.apache.commons.lang3.StringUtils.replaceChars;

import dev.firn.config.syntax.UserText;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.component.properties.PropertiesComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spi.PropertiesFunction;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.util.IOHelper;

/** Resolves <code>{{…}}</code> in values with Camel's properties component. */
final class PlaceholderResolver {
  /** A setting's name or a function's prefix, and the colon that may follow it. */
  private static final Pattern OPENING = Pattern.compile("(?<!\\\\)\\{\\{[?!]?([\\w.-]+)(:?)");

  private static final Pattern ESCAPED = Pattern.compile("\\\\(\\{\\{(?:[^{}\\\\]*}})?)");

  // Camel reads a function's result again, so text that is meant as it is has these swapped for
  // Unicode noncharacters until Camel is done.
  private static final String SYNTAX = "{}\\";
  private static final String MASKS = "\uFDD0\uFDD1\uFDD2";

  private final Map<String, SettingValue> given;
  private final Map<String, String> environment;
  private final CamelContext context = new DefaultCamelContext();
  private final PropertiesComponent camel = (PropertiesComponent) context.getPropertiesComponent();
  private final Properties known = new Properties();
  private final Set<String> wrapped = new HashSet<>(Set.of("env", "file"));
  private final List<PropertiesFunction> opened = new ArrayList<>();

  private PlaceholderResolver(Map<String, SettingValue> given, Map<String, String> environment) {
    this.given = given;
    this.environment = environment;
    for (SettingKey key : SettingKey.values()) {
      key.defaultValue().ifPresent(text -> known.setProperty(key.pattern(), text));
    }
    known.putAll(SecretStores.defaults(environment));
    given.forEach((name, value) -> known.setProperty(name, maskEscapes(value.text())));
  }

  /** The names that the values refer to. */
  static Set<String> namesIn(Collection<SettingValue> values) {
    Set<String> names = new TreeSet<>();
    values.forEach(v -> OPENING.matcher(v.text()).results().forEach(r -> names.add(r.group(1))));
    return names;
  }

  static Map<String, SettingValue> resolve(
      Map<String, SettingValue> given, Map<String, String> environment) {
    if (given.values().stream().noneMatch(PlaceholderResolver::hasAny)) {
      return given; // Spares short commands the making of a Camel context.
    }
    return new PlaceholderResolver(given, environment)
        .resolve(given.keySet(), PlaceholderResolver::fileContent);
  }

  /** With stores of its own, since a vault's token may have rotated too. */
  static SettingValue resolveAgain(
      String name, Map<String, SettingValue> given, Map<String, String> environment) {
    SettingValue value = given.getOrDefault(name, new SettingValue(name, "", ""));
    return hasAny(value)
        ? new PlaceholderResolver(given, environment)
            .resolve(Set.of(name), PlaceholderResolver::regularFileContent)
            .getOrDefault(name, value)
        : value;
  }

  private static boolean hasAny(SettingValue value) {
    return value.text().contains("{{");
  }

  private Map<String, SettingValue> resolve(Set<String> names, UnaryOperator<String> files) {
    try {
      camel.setInitialProperties(known);
      // By default a variable NAME would replace the setting {{name}}.
      camel.setEnvironmentVariableMode(PropertiesComponent.ENVIRONMENT_VARIABLES_MODE_FALLBACK);
      camel.start();
      camel.addPropertiesFunction(new LiteralFunction("env", this::variable));
      camel.addPropertiesFunction(new LiteralFunction("file", files));
      SecretStores stores = new SecretStores(context, known.stringPropertyNames(), this::textOf);
      // A vault's own settings may come from another store.
      given.values().stream()
          .sorted(Comparator.comparing(value -> !value.name().startsWith("camel.")))
          .forEach(value -> addFunctions(stores, value));
      Map<String, SettingValue> resolved = new TreeMap<>();
      given.values().stream()
          .filter(value -> names.contains(value.name()))
          .forEach(
              value -> resolved.put(value.name(), hasAny(value) ? resolveValue(value) : value));
      return resolved;
    } finally {
      // Camel leaves the vaults' clients, and that of Kubernetes's API, open with their threads.
      ServiceHelper.stopService(opened);
      context.getRegistry().findByType(Closeable.class).forEach(IOHelper::close);
      context.stop();
    }
  }

  private String textOf(String name) {
    return given.containsKey(name)
        ? resolveValue(given.get(name)).text()
        : known.getProperty(name, "");
  }

  private SettingValue resolveValue(SettingValue value) {
    String masked = maskEscapes(value.text());
    // Camel would supply the braces that a text lacks, and so change a password without a word.
    if (!isClosed(value)) {
      throw unresolved(value);
    }
    try {
      String text = masked.contains("{{") ? camel.parseUri(masked) : masked;
      return value.withText(text == null ? "" : replaceChars(text, MASKS, SYNTAX));
    } catch (Absent e) {
      throw value.standaloneError(String.valueOf(e.getMessage()));
    } catch (SettingsException e) {
      throw value.error(String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      // Camel's message quotes the whole value, which may be a secret.
      throw unresolved(value);
    }
  }

  private static SettingsException unresolved(SettingValue value) {
    return value.error(
        "has a {{…}} placeholder that cannot be resolved, or that refers to itself. Define what it names, or write \\{{ for the braces themselves.");
  }

  private static String mask(String literal) {
    return replaceChars(literal, SYNTAX, MASKS);
  }

  private static String maskEscapes(String text) {
    return ESCAPED
        .matcher(text)
        .replaceAll(escaped -> Matcher.quoteReplacement(mask(escaped.group(1))));
  }

  /** Camel would read {{secret:db/pw}} as a setting named secret with the default db/pw. */
  private void addFunctions(SecretStores stores, SettingValue value) {
    for (var opening = OPENING.matcher(value.text()); opening.find(); ) {
      String name = opening.group(1);
      if (!opening.group(2).isEmpty()
          && !name.contains(".")
          && !known.containsKey(name)
          && isClosed(value)
          && wrapped.add(name)) {
        UnaryOperator<String> store = stores.open(name, value);
        opened.add(camel.getPropertiesFunction(name));
        camel.addPropertiesFunction(new LiteralFunction(name, store));
      }
    }
  }

  private static boolean isClosed(SettingValue value) {
    String masked = maskEscapes(value.text());
    return masked.lastIndexOf("{{") <= masked.lastIndexOf("}}");
  }

  /** As Camel's own env function, but on the environment that the settings were loaded with. */
  private String variable(String nameAndDefault) {
    String[] parts = nameAndDefault.split(":", 2);
    String upper = parts[0].toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    String text = environment.getOrDefault(parts[0], environment.get(upper));
    if (text != null) {
      return text;
    }
    if (parts.length == 2) {
      return parts[1];
    }
    throw new Absent(
        "needs the environment variable " + parts[0] + ", which is not set. Export it.");
  }

  private static String fileContent(String path) {
    try {
      return UserText.withoutLineEnd(UserText.read(Path.of(path)));
    } catch (IOException | InvalidPathException e) {
      throw new Absent("needs the file " + path + ", which cannot be read: " + e);
    }
  }

  /** A pipe gives its content once, and would then make its reader wait. */
  private static String regularFileContent(String path) {
    String text = new File(path).isFile() ? fileContent(path) : "";
    if (text.isEmpty()) {
      throw new SettingsException("needs the file " + path + ", which is now empty or gone.");
    }
    return text;
  }

  /** A variable or a file, which unlike a silent vault costs no time to look for again. */
  private static final class Absent extends SettingsException {
    private static final long serialVersionUID = 1L;

    Absent(String message) {
      super(message);
    }
  }

  /** Keeps Camel from reading the result for placeholders. */
  private record LiteralFunction(String name, UnaryOperator<String> lookup)
      implements PropertiesFunction {
    @Override
    public String getName() {
      return name;
    }

    @Override
    public String apply(String remainder) {
      return mask(lookup.apply(remainder));
    }
  }
}
