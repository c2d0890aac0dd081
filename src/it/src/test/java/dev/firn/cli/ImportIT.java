package dev.firn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.config.LoaderSettings;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRule;
import dev.firn.config.TopicSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import dev.firn.warehouse.layout.TargetNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportIT {
  private static final String DEBEZIUM =
      """
      \uFEFF// From a manual
      {"name": "shop-connector", "config": {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "topic.prefix": "Shop", "database.hostname": "db", "database.port": 6432,
        "database.dbname": "shop", "database.user": "${env:DB_USER}", "database.password": "hush",
        "database.sslmode": "require", "slot.name": "debezium", "snapshot.mode": "no_data",
        "table.include.list": "public.orders, billing\\\\.(invoices|tax_.*)",
        "column.exclude.list": "public.orders.card",
        "column.mask.hash.SHA-256.with.salt.hush": "public.orders.email",
        "message.key.columns": "public.orders:id,region",
        "transforms": "unwrap", "some.token": "hush",}}""";
  private static final String SINK =
      """
      name=sink
      connector.class=com.snowflake.kafka.connector.%s\r
      snowflake.url.name=myorg-myaccount.snowflakecomputing.com:443
      snowflake.user.name=KAFKA
      snowflake.private.key=hush
      Hush+hush/hush
      snowflake.database.name=DB
      snowflake.schema.name=RAW
      """;
  private static final String WORKER =
      """
      bootstrap.servers=kafka:9093
      security.protocol=SASL_SSL
      sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required password="hush";
      value.converter=io.confluent.connect.avro.AvroConverter
      value.converter.schema.registry.url=https://me:hush@registry
      """;

  @TempDir Path dir;
  private String printed = "";

  private Ended run(String... contents) throws IOException {
    List<String> line =
        new ArrayList<>(List.of("import", "--routes", dir.resolve("routes").toString()));
    for (String content : contents) {
      line.add(Files.writeString(dir.resolve("file" + line.size()), content).toString());
    }
    Files.deleteIfExists(masks());
    Ended ended = Rig.command(line.toArray(String[]::new));
    assertThat(ended.out() + ended.err()).doesNotContainIgnoringCase("hush");
    return ended;
  }

  private Path masks() {
    return dir.resolve("routes/masks.yaml");
  }

  /** Loads what was printed, with a value for each variable that it asks for. */
  private Settings imported(String... contents) throws IOException {
    Ended ended = run(contents);
    assertThat(ended.code()).as(ended.err()).isZero();
    printed = ended.out();
    Map<String, String> environment = new HashMap<>();
    Pattern.compile("(?m)^# - ([A-Z_0-9]+):")
        .matcher(printed)
        .results()
        .forEach(
            asked ->
                environment.put(
                    asked.group(1), asked.group(1).endsWith("BROKERS") ? "k:1" : "x.y"));
    return Settings.load(List.of(Files.writeString(dir.resolve("out"), printed)), environment);
  }

  @Test
  void debeziumBecomesASourceWithItsTablesAndRules() throws IOException {
    Settings settings = imported(DEBEZIUM);
    SourceSettings shop = settings.source("shop");
    assertThat(List.of(shop.host(), shop.port(), shop.user(), shop.snapshotsFirst(), shop.slot()))
        .containsExactly("db", 6432, "x.y", false, "firn_shop");
    assertThat(shop.tables()).hasToString("[public.orders, billing.invoices, billing.tax_*]");
    TableRule orders = settings.tables().ruleFor(new TableId("shop", "public", "orders"));
    assertThat(orders.excludeColumns()).containsExactly("card");
    assertThat(Files.readString(masks()))
        .contains("firn-hash-action", "email")
        .doesNotContain("hush");
    assertThat(orders.key()).containsExactly("id", "region");
    assertThat(printed)
        .contains("?sslmode=require", ": slot.name: ", ": transforms: ", ": some.token: ");
  }

  @Test
  void anOAuthClientIsCarriedOverWithoutItsSecrets() throws IOException {
    String oauth =
        """
        snowflake.role.name=LOADER
        snowflake.authenticator=oauth
        snowflake.oauth.client.id=app
        snowflake.oauth.client.secret=hush
        snowflake.oauth.refresh.token=hush
        snowflake.oauth.token.endpoint=https://idp.example/token
        snowflake.oauth.include.scope=true
        topics=clicks
        """;
    assertThat(imported(SINK.formatted("SnowflakeStreamingSinkConnector") + oauth).properties())
        .containsEntry("snowflake.oauth-token-url", "https://idp.example/token")
        .containsEntry("snowflake.oauth-client-id", "app")
        .containsEntry("snowflake.oauth-client-secret", "x.y")
        .containsEntry("snowflake.oauth-scope", "session:role:LOADER")
        .doesNotContainKey("snowflake.private-key");
    assertThat(printed).contains("takes no refresh token");
  }

  private static String postgres(String... lines) {
    return "connector.class=postgres\ntopic.prefix=shop\ndatabase.hostname=db\n"
        + String.join("\n", lines);
  }

  @ParameterizedTest
  @CsvSource({
    "PUBLIC, SNOWPIPE, SHOP_PUBLIC",
    "PUBLIC, SNOWPIPE_STREAMING, SHOP_PUBLIC",
    "RAW, SNOWPIPE, PUBLIC"
  })
  void aSourceGetsNeitherTheConnectorsTablesNorItsPace(String schema, String method, String own)
      throws IOException {
    String sink =
        SINK.formatted("SnowflakeSinkConnector").replace("=RAW", "=" + schema)
            + "topics=shop.public.orders\nsnowflake.topic2table.map=shop.public.orders:orders\n"
            + "buffer.flush.time=900\nsnowflake.ingestion.method="
            + method;
    Settings settings = imported(sink, postgres());
    TableRule rule = settings.tables().ruleFor(new TableId("shop", "public", "orders"));
    assertThat(
            TargetNames.of(
                new TableId("shop", "public", "orders"),
                rule,
                settings.source("shop").tableName(),
                "DB"))
        .hasToString("DB." + own + ".ORDERS");
    assertThat(settings.topics().get(0).table()).isEqualTo(schema + ".orders");
    assertThat(printed).doesNotContain("900").contains(": buffer.flush.time: ");
  }

  @Test
  void twoDatabasesGetSchemasOfTheirOwn() throws IOException {
    assertThat(imported(postgres(), postgres()).source("shop-2").tableName()).contains("{source}");
  }

  @Test
  void everyExclusionHoldsAndOnlyARuleThatNeedNotMatchIsOptional() throws IOException {
    Settings settings =
        imported(
            postgres(
                "table.exclude.list=public.old",
                "column.exclude.list=public.people.ssn,public.old.pin,public.(a|b).pin",
                "column.blacklist=public.People.born",
                "column.truncate.to.3.chars=public.people.name",
                "column.mask.with.4.chars=.*secret"));
    assertThat(settings.tables().ruleFor(new TableId("shop", "public", "people")).excludeColumns())
        .containsExactlyInAnyOrder("ssn", "born", "name", "x.y");
    assertThat(printed)
        .contains("table.old.optional = true", "table.a.optional = true")
        .doesNotContain("table.people.optional", "table.shop-all.optional");
  }

  @Test
  void strimzisConnectorRunsWithItsMasksAndHashes() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE people (id int PRIMARY KEY, card text, pin text, email text, name text)",
          "INSERT INTO people VALUES (1, 'c4111', 'p1234', 'ada@example.com', 'Ada')");
      Ended ended =
          run(
              """
              # With its login
              apiVersion: v1
              kind: Secret
              stringData: {password: hush}
              ---
              apiVersion: kafka.strimzi.io/v1beta2
              kind: KafkaConnector
              metadata: {name: src}
              spec:
                class: io.debezium.connector.postgresql.PostgresConnector
                config:
                  database.hostname: 127.0.0.1
                  database.port: %d
                  database.dbname: %s
                  database.user: postgres
                  database.password: ${secrets:kafka/db:password}
                  column.exclude.list: public.people.pin
                  column.mask.with.4.chars: public.people.(card|pin)
                  column.mask.hash.SHA-256.with.salt.hush: public.people.email,public.people.card
              """
                  .formatted(rig.source.server().port(), rig.source.name()));
      Files.writeString(
          masks(),
          Files.readString(masks()).replace("{{env:SOURCE_SRC_HASH_SECRET}}", "k".repeat(16)));
      Path settings = Files.writeString(dir.resolve("out"), ended.out());

      Ended preview =
          Rig.command(
              "preview",
              "--config",
              settings.toString(),
              "--config",
              rig.settingsFile().toString(),
              "people");

      assertThat(StringUtils.substringAfter(preview.out(), "in Snowflake:"))
          .as(preview.err())
          .containsPattern("\\n1 +\\*{4} +[0-9a-f]{39}… +Ada\\n");
    }
  }

  @Test
  void optionsThatFirnHasAreCarriedOver() throws IOException {
    Settings settings =
        imported(
            """
            {"apiVersion": "v1", "kind": "List", "items": [
              {"kind": "KafkaConnect", "spec": {"bootstrapServers": "k:9093", "tls": {}, "authentication": {"type": "scram-sha-512"}}},
              {"kind": "KafkaConnector", "metadata": {"name": "shop"}, "spec": {"class": "MySqlConnector", "config": {
                "database.server.id": 7, "connect.timeout.ms": 9000, "max.batch.size": 100, "snapshot.max.threads": 16,
                "topic.creation.default.partitions": 3, "topic.creation.default.replication.factor": -1,
                "topic.creation.default.retention.ms": 864000000, "skipped.operations": "t, d"}}}]}""");

    assertThat(settings.source("shop").debezium())
        .isEqualTo(Map.of("connect.timeout.ms", "9000", "max.batch.size", "100"));
    assertThat(settings.kafka().retention()).hasDays(10);
    assertThat(settings.tables().ruleFor(new TableId("shop", "a", "b")).mode().setting())
        .isEqualTo("soft-delete");
    assertThat(printed)
        .contains(
            "snapshot-readers = 8", "partitions = 3", "= k:9093", "= SASL_SSL", "= SCRAM-SHA-512")
        .doesNotContain("replication =");
    assertThat(run("apiVersion: v1\nkind: [hush").err()).contains("not valid YAML, near line 2");
    assertThat(run("apiVersion: v1\nkind: Secret").err()).contains("has no KafkaConnector");
  }

  @Test
  void aTableThatTheColumnListDoesNotNameIsLeftOut() throws IOException {
    assertThat(imported(postgres("column.include.list=public.people.id")).source("shop").tables())
        .hasToString("[public.people]");
  }

  @ParameterizedTest
  @CsvSource({
    "transforms.t.type=org.apache.kafka.connect.transforms.MaskField$Value, true",
    "transforms.t.type=com.example.Encrypt, true",
    "snapshot.select.statement.overrides=public.people, true",
    "transforms.t.type=io.debezium.transforms.ExtractNewRecordState, false"
  })
  void whatMayHideDataWaitsForAPerson(String line, boolean waits) throws IOException {
    imported(postgres(line));
    assertThat(printed.contains("exclude-tables = {{env:")).isEqualTo(waits);
    imported(SINK.formatted("SnowflakeSinkConnector") + "topics=a\n" + line);
    assertThat(printed.contains("match = {{env:")).isEqualTo(waits);
  }

  @Test
  void tlsOptionsAreCarriedOver() throws IOException {
    Settings settings =
        imported(
            postgres(
                "database.sslmode=verify-full",
                "database.sslrootcert=/etc/my certs/ca.pem",
                "database.sslpassword=hush",
                "driver.sslhostnameverifier=com.example.Verifier"),
            """
            connector.class=mysql
            database.ssl.mode=verify_ca
            database.ssl.truststore.password=hush
            database.tlsVersions=TLSv1.3""");
    assertThat(settings.source("shop").urlParameters())
        .containsEntry("sslmode", "verify-full")
        .containsEntry("sslrootcert", "/etc/my certs/ca.pem")
        .containsKeys("sslpassword", "sslhostnameverifier");
    assertThat(settings.source("db").urlParameters()).containsEntry("tlsVersions", "TLSv1.3");
    assertThat(settings.source("db").debezium())
        .containsOnlyKeys("database.ssl.mode", "database.ssl.truststore.password");
  }

  @Test
  void aMariaDbConnectorBecomesAMariaDbSource() throws IOException {
    Settings settings =
        imported(
            "connector.class=io.debezium.connector.mariadb.MariaDbConnector\ndatabase.ssl.mode=trust");
    assertThat(settings.source("db").engine().displayName()).isEqualTo("MariaDB");
    assertThat(settings.source("db").debezium()).containsEntry("database.ssl.mode", "trust");
  }

  @Test
  void version3KeepsItsTablesAndGetsItsWorkersConverter() throws IOException {
    Settings settings =
        imported(
            SINK.formatted("SnowflakeSinkConnector")
                + """
                topics=a.eu,a.us,b
                snowflake.topic2table.map=a[.].+:all_a
                snowflake.ingestion.method=SNOWPIPE_STREAMING
                buffer.count.records=500
                behavior.on.null.values=IGNORE
                """,
            WORKER);
    assertThat(settings.topics())
        .extracting(block -> block.match() + " " + block.table())
        .containsExactly("[a.eu, a.us] RAW.all_a", "[b] RAW.{topic}");
    assertThat(settings.topics())
        .allSatisfy(
            block -> {
              assertThat(block.takesOver()).isEqualTo("sink");
              assertThat(block.valueFormat()).isEqualTo(TopicSettings.Encoding.AVRO);
              assertThat(block.registry().url()).isEqualTo("https://registry");
              assertThat(block.keepsTombstones() || block.typedColumns()).isFalse();
            });
    assertThat(settings.kafka().brokers()).isEqualTo("kafka:9093");
    assertThat(settings.kafka().client()).containsKeys("security.protocol", "sasl.jaas.config");
    assertThat(printed).contains("flush-rows = 500");
  }

  @Test
  void confluentsProtobufAndJsonSchemaConvertersBecomeFormats() throws IOException {
    String sink =
        SINK.formatted("SnowflakeSinkConnector")
            + """
            topics=a
            key.converter=io.confluent.connect.json.JsonSchemaConverter
            value.converter=io.confluent.connect.protobuf.ProtobufConverter
            value.converter.schema.registry.url=https://registry
            value.converter.wrapper.for.nullables=true
            value.converter.flatten.unions=true
            """;
    TopicSettings block = imported(sink).topics().get(0);
    assertThat(block.keyFormat()).isEqualTo(TopicSettings.Encoding.JSON_SCHEMA);
    assertThat(block.valueFormat()).isEqualTo(TopicSettings.Encoding.PROTOBUF);
    assertThat(block.registry().url()).isEqualTo("https://registry");
    assertThat(block.unwraps()).isTrue();
    assertThat(printed).contains("flatten.unions");
  }

  @Test
  void version3WithSnowpipeKeepsItsFiles() throws IOException {
    String sink =
        SINK.formatted("SnowflakeSinkConnector")
            + "topics=a\nbuffer.flush.time=90\nbuffer.size.bytes=5000000000";
    assertThat(imported(sink).loader())
        .isEqualTo(new LoaderSettings("snowpipe", null, Duration.ofSeconds(90), 32_000_000));
    assertThat(printed).contains("snowflake.file-bytes is at most 32000000");
  }

  @Test
  void namesCountInAnyLetterCaseAndAConsumersOwnSettingsWin() throws IOException {
    Settings settings =
        imported(
            "Connector.Class=postgres\nColumn.Mask.Hash.MD5.With.Salt.hush=\u00a0public.t.card\u00a0",
            "Bootstrap.Servers=admin:1\nConsumer.Bootstrap.Servers=data:1");
    assertThat(Files.readString(masks())).contains("before-kafka:db.public.t\n", "columns: card\n");
    assertThat(settings.kafka().brokers()).isEqualTo("data:1");

    String quoted =
        "name=\"1st\"\nconnector.class=\"SnowflakeSink\"\ntopics=\"a\"\nvalue.converter=AvroConverter";
    assertThat(run(quoted).out()).contains("takes-over = 1st\n", "{{env:_1ST_REGISTRY}}");
  }

  @Test
  void version4HasTypedColumnsAndTablesNamedExactlyAsTopics() throws IOException {
    Settings settings =
        imported(
            SINK.formatted("SnowflakeStreamingSinkConnector")
                + "topics.regex=web-.*\nsnowflake.topic2table.map=web-ads-.*:\"Ads\", other:OTHER");
    assertThat(settings.topics())
        .extracting(block -> block.match() + "-" + block.exclude() + " " + block.table())
        .containsExactly("[web-ads-*]-[] RAW.\"Ads\"", "[web-*]-[web-ads-*] RAW.\"{topic}\"");
    assertThat(settings.topics()).allMatch(TopicSettings::typedColumns);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          ^public[.]a$            ; public.a
          public.a|public.b       ; public.a, public.b
          public.*                ; public*.*
          .*\\\\.orders           ; *.orders
          public\\\\.t.+          ; {{env:SOURCE_DB_TABLES}}
          public.t_.*             ; {{env:SOURCE_DB_TABLES}}
          a.b, a\\\\.t[0-9]{1,2}  ; a.b, {{env:SOURCE_DB_TABLES}}
          a\\\\.(b|c)?d           ; {{env:SOURCE_DB_TABLES}}
          """)
  void anExpressionBecomesAPatternOnlyWhereThatIsExact(String regex, String tables)
      throws IOException {
    imported(
        "connector.class=io.debezium.connector.mysql.MySqlConnector\ntable.include.list=" + regex);
    assertThat(printed).contains("source.db.tables = " + tables + "\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          {"database.password": hush}                   ; not valid JSON, near line 1
          connector.class=OracleConnector               ; topic.*.as = debezium
          connector.class=SnowflakeSinkConnector        ; neither topics nor topics.regex
          """)
  void aFileThatIsNoConnectorsIsRefused(String content, String fix) throws IOException {
    Ended ended = run(content);
    assertThat(ended.code()).isEqualTo(2);
    assertThat(ended.err()).contains(fix);
  }
}
