package dev.firn.snowflake;

import dev.firn.snowflake.files.InternalStage;
import dev.firn.snowflake.rows.RowOperation;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriParams;
import org.jspecify.annotations.Nullable;

/** The options of a {@code snowflake:} endpoint. */
@UriParams
public final class SnowflakeConfiguration implements Cloneable {
  @UriParam(
      label = "security",
      description =
          "The account: its identifier (myorg-myaccount), its host, or its address in Snowsight.")
  private @Nullable String url;

  @UriParam(label = "security", description = "The user's login name.")
  private @Nullable String user;

  @UriParam(
      label = "security",
      secret = true,
      description = "The path of the user's RSA private key, or the key itself.")
  private @Nullable String privateKey;

  @UriParam(
      label = "security",
      secret = true,
      description = "The passphrase, if the private key is encrypted.")
  private @Nullable String privateKeyPassphrase;

  @UriParam(
      label = "security",
      secret = true,
      description =
          "A programmatic access token, in place of a private key. With file: and a path, that file is read for each login.")
  private @Nullable String token;

  @UriParam(
      label = "security",
      description =
          "The identity provider's token endpoint, to log in with OAuth client credentials.")
  private @Nullable String oauthTokenUrl;

  @UriParam(label = "security", description = "The OAuth client's id.")
  private @Nullable String oauthClientId;

  @UriParam(
      label = "security",
      secret = true,
      description = "The OAuth client's secret, or file: and a path.")
  private @Nullable String oauthClientSecret;

  @UriParam(
      label = "security",
      description = "The scope to ask the identity provider for, such as session:role:LOADER.")
  private @Nullable String oauthScope;

  @UriParam(
      label = "security",
      description = "The role to write with, in place of the user's default role.")
  private @Nullable String role;

  @UriParam(
      label = "security",
      description = "The warehouse for COPY, upserts and deletes, in place of the user's default.")
  private @Nullable String warehouse;

  @UriParam(
      label = "security",
      secret = true,
      description =
          "The URL of an HTTP proxy for all calls, with its port, and its user and password if it wants them.")
  private @Nullable String proxy;

  @UriParam(
      defaultValue = "streaming",
      enums = "streaming,copy,snowpipe",
      description =
          "How rows reach the table: by Snowpipe Streaming, or as staged files that COPY or Snowpipe loads.")
  private String loader = "streaming";

  @UriParam(
      label = "files",
      description =
          "An existing internal stage for the files, or with copy also a tilde for the user's stage. By default FIRN_FILES is made in the table's schema.")
  private @Nullable String stage;

  @UriParam(
      label = "files",
      defaultValue = "1m",
      description = "Sends each channel's rows as a file this often, if it has any.")
  private Duration fileInterval = Duration.ofMinutes(1);

  @UriParam(
      label = "files",
      defaultValue = "16000000",
      description = "Sends a channel's file sooner when it has this many compressed bytes.")
  private int fileBytes = 16_000_000;

  @UriParam(
      label = "table",
      defaultValue = "false",
      description =
          "Whether a missing table is made, with a column for each field of the first rows.")
  private boolean createTable;

  @UriParam(
      label = "table",
      defaultValue = "false",
      description = "Whether a field that has no column gets one. If not, it fails its exchange.")
  private boolean addColumns;

  @UriParam(
      label = "table",
      description = "Fields that are never sent, separated by commas, in any letter case.")
  private @Nullable String ignoreFields;

  @UriParam(
      label = "table",
      defaultValue = "insert",
      enums = "insert,upsert,delete",
      description =
          "What is done with each row. The header CamelSnowflakeOperation overrides it. An upsert or delete is one MERGE for each exchange, and needs a warehouse.")
  private String operation = "insert";

  @UriParam(
      label = "table",
      description = "The columns that identify a row in an upsert or delete, separated by commas.")
  private @Nullable String key;

  @UriParam(
      label = "advanced",
      defaultValue = "camel-snowflake",
      description = "Marks the endpoint's statements in Snowflake's query history.")
  private String queryTag = "camel-snowflake";

  @UriParam(
      defaultValue = "true",
      description =
          "Whether an exchange waits until Snowflake has committed its rows. If not, it goes on once they are queued.")
  private boolean waitForCommit = true;

  @UriParam(
      description =
          "The channel for rows other than Appends, which only one producer may use at a time. By default each producer makes its own, and drops it when it stops.")
  private @Nullable String channel;

  @UriParam(
      defaultValue = "50000",
      description = "Sends a channel's rows when there are this many.")
  private int flushRows = 50_000;

  @UriParam(
      defaultValue = "2000000",
      description =
          "Sends a channel's rows when they make this many bytes of JSON. No request holds more than 4 MB.")
  private int flushBytes = 2_000_000;

  @UriParam(
      defaultValue = "100ms",
      description = "Sends a channel's rows this long after its last ones, so no row waits longer.")
  private Duration flushInterval = Duration.ofMillis(100);

  @UriParam(
      label = "advanced",
      defaultValue = "64000000",
      description =
          "The memory for uncommitted rows, which are compressed once they are sent. Exchanges wait while it is full.")
  private long maxUncommittedBytes = 64_000_000;

  @UriParam(
      label = "advanced",
      defaultValue = "16",
      description = "How many requests a producer may have under way, over all its channels.")
  private int maxConcurrentRequests = 16;

  @UriParam(
      label = "advanced",
      defaultValue = "30s",
      description = "How long a request may take before it counts as an outage.")
  private Duration requestTimeout = Duration.ofSeconds(30);

  @UriParam(
      label = "advanced",
      defaultValue = "60s",
      description =
          "How long a channel may commit nothing before it is opened anew and its rows are sent again.")
  private Duration commitTimeout = Duration.ofSeconds(60);

  @UriParam(
      label = "advanced",
      defaultValue = "5s",
      description = "How long a stopping producer waits for its rows to be committed.")
  private Duration drainTimeout = Duration.ofSeconds(5);

  SnowflakeConfiguration copy() {
    try {
      return (SnowflakeConfiguration) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  boolean hasLogin() {
    return Stream.of(
            url,
            user,
            privateKey,
            token,
            oauthTokenUrl,
            oauthClientId,
            oauthClientSecret,
            oauthScope,
            role,
            warehouse)
        .anyMatch(Objects::nonNull);
  }

  SnowflakeAccount account(String database) {
    return SnowflakeAccount.of(() -> this, database);
  }

  boolean hasTableOptions() {
    return createTable || addColumns || ignoreFields != null || key != null;
  }

  boolean loads(String name) {
    return loader.strip().equalsIgnoreCase(name);
  }

  /**
   * Checks the options that need no login.
   *
   * @throws InvalidOptionException naming the first that cannot be used
   */
  public void validate() {
    if (!loads("streaming") && !loads("copy") && !loads("snowpipe")) {
      throw new InvalidOptionException(
          "loader", "The loader is " + loader + ". Set it to streaming, copy or snowpipe.");
    }
    if (stage != null) {
      InternalStage.check(stage, loads("snowpipe"));
    }
    RowOperation.parse(operation, key);
    atLeast(0, "fileInterval", fileInterval.toMillis());
    atLeast(1, "fileBytes", fileBytes);
    atLeast(1, "flushRows", flushRows);
    atLeast(1, "flushBytes", flushBytes);
    atLeast(0, "flushInterval", flushInterval.toMillis());
    atLeast(1, "maxUncommittedBytes", maxUncommittedBytes);
    atLeast(1, "maxConcurrentRequests", maxConcurrentRequests);
    atLeast(1, "requestTimeout", requestTimeout.toMillis());
    atLeast(1, "commitTimeout", commitTimeout.toMillis());
    atLeast(0, "drainTimeout", drainTimeout.toMillis());
    if (channel != null && channel.isBlank()) {
      throw new InvalidOptionException(
          "channel", "The channel is blank. Name it, or leave the option out.");
    }
  }

  private static void atLeast(long least, String option, long value) {
    if (value < least) {
      throw new InvalidOptionException(
          option, "%s is %d. Set it to %d or more.".formatted(option, value, least));
    }
  }

  public @Nullable String getUrl() {
    return url;
  }

  public void setUrl(@Nullable String url) {
    this.url = url;
  }

  public @Nullable String getUser() {
    return user;
  }

  public void setUser(@Nullable String user) {
    this.user = user;
  }

  public @Nullable String getPrivateKey() {
    return privateKey;
  }

  public void setPrivateKey(@Nullable String privateKey) {
    this.privateKey = privateKey;
  }

  public @Nullable String getPrivateKeyPassphrase() {
    return privateKeyPassphrase;
  }

  public void setPrivateKeyPassphrase(@Nullable String privateKeyPassphrase) {
    this.privateKeyPassphrase = privateKeyPassphrase;
  }

  public @Nullable String getToken() {
    return token;
  }

  public void setToken(@Nullable String token) {
    this.token = token;
  }

  public @Nullable String getOauthTokenUrl() {
    return oauthTokenUrl;
  }

  public void setOauthTokenUrl(@Nullable String oauthTokenUrl) {
    this.oauthTokenUrl = oauthTokenUrl;
  }

  public @Nullable String getOauthClientId() {
    return oauthClientId;
  }

  public void setOauthClientId(@Nullable String oauthClientId) {
    this.oauthClientId = oauthClientId;
  }

  public @Nullable String getOauthClientSecret() {
    return oauthClientSecret;
  }

  public void setOauthClientSecret(@Nullable String oauthClientSecret) {
    this.oauthClientSecret = oauthClientSecret;
  }

  public @Nullable String getOauthScope() {
    return oauthScope;
  }

  public void setOauthScope(@Nullable String oauthScope) {
    this.oauthScope = oauthScope;
  }

  public @Nullable String getRole() {
    return role;
  }

  public void setRole(@Nullable String role) {
    this.role = role;
  }

  public boolean isWaitForCommit() {
    return waitForCommit;
  }

  public void setWaitForCommit(boolean waitForCommit) {
    this.waitForCommit = waitForCommit;
  }

  public @Nullable String getChannel() {
    return channel;
  }

  public void setChannel(@Nullable String channel) {
    this.channel = channel;
  }

  public int getFlushRows() {
    return flushRows;
  }

  public void setFlushRows(int flushRows) {
    this.flushRows = flushRows;
  }

  public int getFlushBytes() {
    return flushBytes;
  }

  public void setFlushBytes(int flushBytes) {
    this.flushBytes = flushBytes;
  }

  public Duration getFlushInterval() {
    return flushInterval;
  }

  public void setFlushInterval(Duration flushInterval) {
    this.flushInterval = flushInterval;
  }

  public long getMaxUncommittedBytes() {
    return maxUncommittedBytes;
  }

  public void setMaxUncommittedBytes(long maxUncommittedBytes) {
    this.maxUncommittedBytes = maxUncommittedBytes;
  }

  public int getMaxConcurrentRequests() {
    return maxConcurrentRequests;
  }

  public void setMaxConcurrentRequests(int maxConcurrentRequests) {
    this.maxConcurrentRequests = maxConcurrentRequests;
  }

  public Duration getRequestTimeout() {
    return requestTimeout;
  }

  public void setRequestTimeout(Duration requestTimeout) {
    this.requestTimeout = requestTimeout;
  }

  public Duration getCommitTimeout() {
    return commitTimeout;
  }

  public void setCommitTimeout(Duration commitTimeout) {
    this.commitTimeout = commitTimeout;
  }

  public Duration getDrainTimeout() {
    return drainTimeout;
  }

  public void setDrainTimeout(Duration drainTimeout) {
    this.drainTimeout = drainTimeout;
  }

  public @Nullable String getWarehouse() {
    return warehouse;
  }

  public void setWarehouse(@Nullable String warehouse) {
    this.warehouse = warehouse;
  }

  public @Nullable String getProxy() {
    return proxy;
  }

  public void setProxy(@Nullable String proxy) {
    this.proxy = proxy;
  }

  public String getLoader() {
    return loader;
  }

  public void setLoader(String loader) {
    this.loader = loader;
  }

  public @Nullable String getStage() {
    return stage;
  }

  public void setStage(@Nullable String stage) {
    this.stage = stage;
  }

  public Duration getFileInterval() {
    return fileInterval;
  }

  public void setFileInterval(Duration fileInterval) {
    this.fileInterval = fileInterval;
  }

  public int getFileBytes() {
    return fileBytes;
  }

  public void setFileBytes(int fileBytes) {
    this.fileBytes = fileBytes;
  }

  public boolean isCreateTable() {
    return createTable;
  }

  public void setCreateTable(boolean createTable) {
    this.createTable = createTable;
  }

  public boolean isAddColumns() {
    return addColumns;
  }

  public void setAddColumns(boolean addColumns) {
    this.addColumns = addColumns;
  }

  public @Nullable String getIgnoreFields() {
    return ignoreFields;
  }

  public void setIgnoreFields(@Nullable String ignoreFields) {
    this.ignoreFields = ignoreFields;
  }

  public String getOperation() {
    return operation;
  }

  public void setOperation(String operation) {
    this.operation = operation;
  }

  public @Nullable String getKey() {
    return key;
  }

  public void setKey(@Nullable String key) {
    this.key = key;
  }

  public String getQueryTag() {
    return queryTag;
  }

  public void setQueryTag(String queryTag) {
    this.queryTag = queryTag;
  }
}
