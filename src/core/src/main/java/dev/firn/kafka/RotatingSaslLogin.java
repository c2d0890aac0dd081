package dev.firn.kafka;

import static java.util.Objects.requireNonNull;

import dev.firn.config.KafkaSettings;
import dev.firn.config.properties.Secret;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.authenticator.SaslClientCallbackHandler;

/** Reads {@code sasl.jaas.config} again for each connection, where Kafka would read it once. */
public final class RotatingSaslLogin extends SaslClientCallbackHandler {
  private static final String JAAS = "firn.jaas";

  private Secret jaas = Secret.of("");
  private Map<String, ?> login = Map.of();

  /** The client settings that install it, for the mechanisms that have a password. */
  static Map<String, Object> configFor(KafkaSettings settings) {
    Secret jaas = settings.jaas();
    return jaas != null
            && settings
                .client()
                .getOrDefault(SaslConfigs.SASL_MECHANISM, "")
                .matches("PLAIN|SCRAM-.*")
            && jaas.last().matches("(?s)\\s*org\\.apache\\.kafka\\..*")
        ? Map.of(
            SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS, RotatingSaslLogin.class, JAAS, jaas)
        : Map.of();
  }

  @Override
  public void configure(
      Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {
    super.configure(configs, mechanism, entries);
    jaas = (Secret) requireNonNull(configs.get(JAAS));
    login = entries.get(0).getOptions();
  }

  /** Each mechanism asks for the name first. */
  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    super.handle(callbacks);
    for (Callback callback : callbacks) {
      if (callback instanceof NameCallback name) {
        readAgain();
        name.setName(Objects.toString(login.get("username"), ""));
      } else if (callback instanceof PasswordCallback password) {
        password.setPassword(Objects.toString(login.get("password"), "").toCharArray());
      }
    }
  }

  private void readAgain() {
    try {
      login =
          JaasContext.loadClientContext(
                  Map.of(SaslConfigs.SASL_JAAS_CONFIG, new Password(jaas.get())))
              .configurationEntries()
              .get(0)
              .getOptions();
    } catch (IllegalArgumentException halfWritten) {
      // The last login serves. The parser's message may quote the password.
    }
  }
}
