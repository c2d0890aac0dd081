package dev.firn.snowflake;

import dev.firn.snowflake.sql.Identifiers;
import java.util.List;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.DefaultEndpoint;

/** Write rows to Snowflake tables, streamed, as staged files or merged by key. */
@UriEndpoint(
    firstVersion = "0.1.0",
    scheme = "snowflake",
    title = "Snowflake",
    syntax = "snowflake:target",
    producerOnly = true,
    category = {Category.DATABASE, Category.CLOUD})
public final class SnowflakeEndpoint extends DefaultEndpoint {
  @UriPath(
      description =
          "DATABASE.SCHEMA.TABLE. For Appends, which name their own tables, DATABASE or DATABASE.SCHEMA will do. A name is upper-cased unless it is in double quotes.")
  @Metadata(required = true)
  private final String target;

  @UriParam private final SnowflakeConfiguration configuration;

  private final List<String> path;

  SnowflakeEndpoint(
      String uri,
      SnowflakeComponent component,
      String target,
      SnowflakeConfiguration configuration) {
    super(uri, component);
    this.target = target;
    this.configuration = configuration;
    this.path = Identifiers.resolve(target);
    if (path.isEmpty() || path.size() > 3) {
      throw new InvalidOptionException(
          "target",
          "snowflake:" + target + " names no table. Write snowflake:DATABASE.SCHEMA.TABLE.");
    }
  }

  @Override
  public Producer createProducer() {
    return new SnowflakeProducer(this, "producer:snowflake-" + getComponent().nextProducerNumber());
  }

  @Override
  public Consumer createConsumer(Processor processor) {
    throw new UnsupportedOperationException(
        "snowflake: only takes rows. Use it in to, not in from.");
  }

  @Override
  public SnowflakeComponent getComponent() {
    return (SnowflakeComponent) super.getComponent();
  }

  public String getTarget() {
    return target;
  }

  public SnowflakeConfiguration getConfiguration() {
    return configuration;
  }

  List<String> path() {
    return path;
  }

  SnowflakeAccount account() {
    SnowflakeAccount shared = getComponent().getAccount();
    SnowflakeAccount account =
        shared != null && !configuration.hasLogin()
            ? shared
            : configuration.account(Identifiers.spell(path.get(0)));
    return account.usedWith(configuration);
  }
}
