package dev.firn.config.properties;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.firn.config.syntax.UserText;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.camel.CamelContext;
import org.apache.camel.component.properties.PropertiesComponent;
import org.apache.camel.spi.PropertiesFunction;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.util.StringHelper;
import org.apache.camel.vault.VaultConfiguration;

/**
 * Opens Camel's functions for Kubernetes and vaults. Each is loaded only if a value names it.
 *
 * @param settings gives a setting's resolved text
 */
public record SecretStores(
    CamelContext context, Set<String> settingNames, UnaryOperator<String> settings) {
  private static final String KUBERNETES = "camel.kubernetes-config.";
  public static final String KUBERNETES_CLIENT = KUBERNETES + "client-enabled";
  private static final Map<String, Function<VaultConfiguration, Object>> VAULTS =
      Map.of(
          "hashicorp", VaultConfiguration::hashicorp,
          "aws", VaultConfiguration::aws,
          "gcp", VaultConfiguration::gcp,
          "azure", VaultConfiguration::azure);

  /** Left to itself, Camel would ask whichever cluster this machine's kubeconfig names. */
  static Map<String, String> defaults(Map<String, String> environment) {
    Map<String, String> defaults = new HashMap<>(Map.of(KUBERNETES_CLIENT, "false"));
    for (String kind : List.of("secrets", "configmaps")) {
      String operators =
          environment.getOrDefault("CAMEL_K_CONF_D", "/etc/camel/conf.d") + "/_" + kind;
      defaults.put(
          KUBERNETES + "mount-path-" + kind,
          environment.getOrDefault(
              "CAMEL_K_MOUNT_PATH_" + kind.toUpperCase(Locale.ROOT), operators));
    }
    return defaults;
  }

  /**
   * @param user the first value that names the function
   */
  UnaryOperator<String> open(String name, SettingValue user) {
    PropertiesFunction function;
    try {
      configure(name);
      function =
          ((PropertiesComponent) context.getPropertiesComponent()).getPropertiesFunction(name);
    } catch (SettingsException e) {
      throw e;
    } catch (RuntimeException e) {
      throw user.error(
          "uses {{%s:…}}, which cannot start: %s. %s".formatted(name, reason(e), hint(name)));
    }
    if (function == null) {
      throw user.error(
          "uses {{%s:…}}, but no such function is installed. Use env, file, secret, configmap or hashicorp, or add the Camel module that provides it to FIRN_CLASSPATH."
              .formatted(name));
    }
    return reference -> lookUp(function, reference);
  }

  private void configure(String name) {
    Function<VaultConfiguration, Object> vault = VAULTS.get(name);
    String prefix = "camel.vault." + name + ".";
    for (String setting : settingNames) {
      if (vault != null && setting.startsWith(prefix)) {
        bind(
            vault.apply(context.getVaultConfiguration()),
            setting,
            setting.substring(prefix.length()));
      }
    }
  }

  private void bind(Object vault, String setting, String option) {
    String text = settings.apply(setting);
    String property = StringHelper.dashToCamelCase(option);
    try {
      // As a constant, since Camel would read a text for placeholders and beans once more.
      if (PluginHelper.getBeanIntrospection(context)
          .setProperty(
              null, context.getTypeConverter(), vault, property, text, null, true, false, true)) {
        return;
      }
    } catch (Exception quotesTheValue) {
      // Refused below, without the value.
    }
    throw new SettingsException(
        setting
            + " is not an option of that vault, or has a value that it cannot take. Correct it.");
  }

  private String lookUp(PropertiesFunction function, String reference) {
    String name = function.getName();
    // Camel would return all the secret's fields as one text.
    if (name.equals("hashicorp") && !reference.matches("[^:#]+:[^:#]+#.+")) {
      throw new SettingsException(
          "must name the vault's secret as {{hashicorp:ENGINE:PATH#FIELD}}.");
    }
    String text;
    try {
      text = function.apply(reference);
    } catch (RuntimeException e) {
      throw new SettingsException(
          "uses {{%s:…}}, which failed: %s. %s".formatted(name, reason(e), hint(name)));
    }
    if (text == null) {
      throw new SettingsException(
          "uses {{%s:%s}}, which does not exist. %s".formatted(name, reference, hint(name)));
    }
    return UserText.withoutLineEnd(text);
  }

  private String hint(String name) {
    if (name.startsWith("secret") || name.startsWith("configmap")) {
      if (Boolean.parseBoolean(settings.apply(KUBERNETES_CLIENT))) {
        return "Check its name and key, and that a Role lets the pod's service account get it.";
      }
      String setting =
          KUBERNETES + "mount-path-" + (name.startsWith("secret") ? "secrets" : "configmaps");
      return "Mount it so that NAME/KEY is a file in %s, or set %s."
          .formatted(settings.apply(setting), setting);
    }
    return VAULTS.containsKey(name)
        ? "Check its name, and the camel.vault.%s.* settings.".formatted(name)
        : "Check its name.";
  }

  private static String reason(Throwable failure) {
    Throwable cause = ClassUtil.getRootCause(failure);
    // That is how Camel's function for HashiCorp Vault meets a missing secret.
    return cause instanceof NullPointerException
        ? "there is no such secret"
        : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName())
            .strip()
            .replaceAll("\\s+", " ")
            // Kubernetes's client says it all twice.
            .replaceFirst("\\.( Received status: .*)?$", "");
  }
}
