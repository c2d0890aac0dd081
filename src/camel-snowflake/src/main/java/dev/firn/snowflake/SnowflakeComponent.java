package dev.firn.snowflake;

import dev.firn.snowflake.auth.AccountLogin;
import dev.firn.snowflake.auth.HttpProxy;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import java.net.http.HttpClient;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.HealthCheckComponent;
import org.jspecify.annotations.Nullable;

/** Streams rows into Snowflake tables. */
@Component("snowflake")
public final class SnowflakeComponent extends HealthCheckComponent {
  @Metadata(description = "The options that every endpoint starts from.")
  private SnowflakeConfiguration configuration = new SnowflakeConfiguration();

  @Metadata(
      label = "advanced",
      description = "The account of every endpoint that has no login options of its own.")
  private @Nullable SnowflakeAccount account;

  private final Set<SnowflakeProducer> producers = new CopyOnWriteArraySet<>();
  private final AtomicInteger producersMade = new AtomicInteger();
  private final Map<Optional<HttpProxy>, HttpClient> clients = new ConcurrentHashMap<>();

  /**
   * Why rows are not getting through: an outage, a channel that has failed, or else a file that was
   * kept. Null if they are.
   */
  public @Nullable String problem() {
    return Stream.concat(
            producers.stream().flatMap(SnowflakeProducer::problems),
            producers.stream().flatMap(SnowflakeProducer::keptFiles))
        .findFirst()
        .orElse(null);
  }

  public SnowflakeConfiguration getConfiguration() {
    return configuration;
  }

  public void setConfiguration(SnowflakeConfiguration configuration) {
    this.configuration = configuration;
  }

  public @Nullable SnowflakeAccount getAccount() {
    return account;
  }

  public void setAccount(SnowflakeAccount account) {
    this.account = account;
  }

  @Override
  protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters)
      throws Exception {
    SnowflakeConfiguration start =
        resolveAndRemoveReferenceParameter(
            parameters, "configuration", SnowflakeConfiguration.class, configuration);
    SnowflakeEndpoint endpoint = new SnowflakeEndpoint(uri, this, remaining, start.copy());

    setProperties(endpoint, parameters);
    endpoint.getConfiguration().validate();
    return endpoint;
  }

  /** All producers behind a proxy, or behind none, share a client, as Java 17 cannot close one. */
  SnowflakeRestClient newRestClient(SnowflakeAccount to, Duration timeout) {
    AccountLogin login = to.login();
    HttpClient http =
        clients.computeIfAbsent(Optional.ofNullable(login.proxy()), proxy -> login.newHttpClient());
    return new SnowflakeRestClient(http, login, timeout, InstantSource.system());
  }

  void watchKeptFiles(QualifiedName table) {
    producers.forEach(producer -> producer.watchKeptFiles(table));
  }

  int nextProducerNumber() {
    return producersMade.incrementAndGet();
  }

  void started(SnowflakeProducer producer) {
    producers.add(producer);
  }

  void stopped(SnowflakeProducer producer) {
    producers.remove(producer);
  }
}
