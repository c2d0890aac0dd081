package dev.firn.transform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.change.TableSnapshot;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The user's steps in a whole pipeline, from a real database into the stand-in. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class TableStepsIT {
  private static final Path MASK = Path.of("config/examples/mask-personal-data");
  private static final Path AUDIT = Path.of("config/examples/audit-deletes");

  private static final String ROUTES =
      """
      - from:
          uri: before-kafka:src.public.docs
          steps:
            - kamelet:
                name: firn-filter-action
                parameters:
                  condition: "${body[state]} == 'a+b %' && ${body[id]} > 0"
            - kamelet: {name: firn-rename-action, parameters: {column: ID, to: doc_id}}
            - kamelet: {name: firn-cast-action, parameters: {columns: price, type: "decimal(6,1)"}}
      - from:
          uri: before-kafka:src.public.orders
          steps:
            - kamelet:
                name: firn-unroll-action
                parameters: {column: lines, table: "*_lines", fields: "sku text, price decimal(20,2)"}
            - kamelet:
                name: firn-route-action
                parameters: {table: orders_eu, language: jq, condition: '.region == "EU"'}
            - kamelet: {name: firn-keep-columns-action, parameters: {columns: region}}
      - from:
          uri: before-kafka:src.public.own
          steps:
            - setBody: {jq: 'select(.name != "never") | .name |= ascii_upcase | .size = (.name | length)'}
            - kamelet: {name: firn-add-column-action, parameters: {column: size, type: integer}}
            - kamelet: {name: firn-add-column-action, parameters: {column: tag, expression: "${header.FirnTable}/${body[id]}"}}
      - from:
          uri: before-kafka:src.public.logins,src.public.empty
          steps:
            - kamelet: {name: firn-hash-action, parameters: {columns: login, secret: "{{privacy.secret}}"}}
            - kamelet: {name: firn-mask-action, parameters: {columns: pin, with: "###"}}
      - from:
          uri: before-snowflake:src.public.late
          steps:
            - filter:
                simple: "${header.FirnOp} != 'd'"
                steps:
                  - setBody: {jq: '.word |= ascii_upcase'}
      """;

  @TempDir Path dir;

  @Test
  void actionsAndOwnStepsKeepThePromises() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE customers (id int PRIMARY KEY, email text, phone text, card_number text, born_on date)",
          "ALTER TABLE customers REPLICA IDENTITY FULL",
          "INSERT INTO customers VALUES (1, 'SECRET@a', 'SECRET1', 'SECRET1234', '1815-12-10'), (2, NULL, NULL, '12', NULL)",
          "CREATE TABLE docs (id int PRIMARY KEY, state text, price text, body text)",
          "ALTER TABLE docs ALTER body SET STORAGE EXTERNAL",
          "INSERT INTO docs VALUES (1, 'a+b %', '1.25', 'x'), (2, 'draft', '2', repeat('y', 9000)), (3, 'draft', '3', '')",
          "CREATE TABLE orders (id int PRIMARY KEY, region text, note text, lines jsonb)",
          "ALTER TABLE orders REPLICA IDENTITY FULL",
          """
          INSERT INTO orders VALUES (1, 'EU', 'SECRET', '[{"sku":"a","price":123456789012345678.91},{"sku":"b"}]'),
            (2, 'US', 'SECRET', '[{"sku":"c"}]'), (3, 'US', NULL, NULL)""",
          "CREATE TABLE own (id bigint PRIMARY KEY, name text, exact numeric(30,4), f float8, doc jsonb)",
          "INSERT INTO own VALUES (9007199254740993, 'ada', 1.1000, 'NaN', '{\"a\": 1.10}'), (2, 'b', NULL, 0.1, NULL)",
          "CREATE TABLE logins (login text PRIMARY KEY, pin int)",
          "INSERT INTO logins VALUES ('SECRETa', 1), ('SECRETb', 2)",
          "CREATE TABLE empty (login int, pin int)",
          "CREATE TABLE late (id int PRIMARY KEY, word text)",
          "INSERT INTO late VALUES (1, 'a'), (2, 'b')");
      Path routes = Files.writeString(dir.resolve("steps.yaml"), ROUTES);
      rig.set("privacy.secret", "0123456789abcdef").rule("docs", "mode", "soft-delete");
      rig.routes(routes, MASK, AUDIT);

      Rig.Ended preview =
          rig.firn(
              "preview", "--routes", routes.toString(), "--routes", MASK.toString(), "src.*.*");
      assertThat(preview.out())
          .as(preview.err())
          .contains("SECRET1234", "***1234", "ORDERS_LINES in Snowflake", "BIRTH_YEAR", "ADA");
      assertThat(
              rig.source.query(
                  "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"))
          .containsExactly("0");

      rig.warehouse(Files.readString(AUDIT.resolve("audit.sql")));
      rig.load();
      assertThat(
              rig.warehouse(
                  "SELECT ID, LENGTH(EMAIL), PHONE, CARD_NUMBER, BIRTH_YEAR FROM CUSTOMERS WHERE ID = 1"))
          .containsExactly("1|64|***|***1234|1815");
      assertThat(rig.warehouse("SELECT COUNT(LOGIN || PIN) FROM EMPTY")).containsExactly("0");
      assertThat(rig.warehouse("SELECT DISTINCT PIN FROM LOGINS")).containsExactly("###");
      assertThat(rig.warehouse("SELECT ID, NAME, SIZE, TAG FROM OWN ORDER BY ID"))
          .containsExactly("2|B|1|own/2", "9007199254740993|ADA|3|own/9007199254740993");
      assertThat(rig.warehouse("SELECT PRICE FROM ORDERS_LINES WHERE SKU = 'a'"))
          .containsExactly("123456789012345678.91");

      rig.source.execute(
          "UPDATE docs SET state = CASE id WHEN 2 THEN 'a+b %' ELSE 'gone' END",
          "UPDATE orders SET region = 'US', lines = '[{\"sku\":\"b\"}]' WHERE id = 1",
          "UPDATE orders SET region = 'EU', lines = '[{\"sku\":\"d\"},{\"sku\":\"e\"}]' WHERE id = 3",
          "DELETE FROM orders WHERE id = 2",
          "UPDATE logins SET login = 'SECRETc' WHERE pin = 1",
          "ALTER TABLE customers RENAME phone TO mobile",
          "ALTER TABLE customers ADD city text",
          "UPDATE customers SET mobile = 'SECRET2', city = 'Bern'",
          "CREATE TABLE _customers_gho (LIKE customers INCLUDING ALL)",
          "INSERT INTO _customers_gho SELECT * FROM customers",
          "DELETE FROM late WHERE id = 2");
      rig.assertExact();
      assertThat(
              rig.warehouse(
                  "SELECT DOC_ID, PRICE, LENGTH(BODY), _FIRN_DELETED FROM DOCS ORDER BY 1"))
          .map(String::toLowerCase)
          .containsExactly("1|1.3|1|true", "2|2.0|9000|false");
      assertThat(rig.warehouse("SELECT ID, POSITION, SKU FROM ORDERS_LINES ORDER BY 1, 2"))
          .containsExactly("1|0|b", "3|0|d", "3|1|e");
      assertThat(rig.warehouse("SELECT ID FROM ORDERS")).containsExactly("1");
      assertThat(rig.warehouse("SELECT ID FROM ORDERS_EU")).containsExactly("3");
      assertThat(rig.warehouse("SELECT DISTINCT MOBILE, CITY FROM CUSTOMERS"))
          .containsExactly("***|Bern");
      assertThat(rig.warehouse("SELECT WORD FROM LATE")).containsExactly("A");
      assertThat(
              rig.warehouse(
                  "SELECT DATA:id::INT FROM PUBLIC.DELETES WHERE SOURCE_TABLE = 'src.public.late'"))
          .containsExactly("2");
      assertThat(rig.firn("verify").out())
          .contains("not compared: email", "not compared: name, size", "not compared: word");

      repairsWhatWasDamaged(rig, routes);
      setsAsideARowThatAStepFailsOn(rig);
      assertThat(everythingInKafka(rig))
          .contains("***1234")
          .doesNotContain("SECRET", "0123456789abcdef", "1815-12-10");
      readsAgainOnlyWhatHasOtherSteps(rig, routes);
      holdsARenamedTableUntilItHasItsFilter(rig, routes);
      refusesToStartWithoutTheMasks(rig);
    }
  }

  private static void repairsWhatWasDamaged(Rig rig, Path routes) {
    rig.warehouse("UPDATE CUSTOMERS SET EMAIL = 'x'");
    rig.warehouse("INSERT INTO DOCS (DOC_ID, _FIRN_DELETED, _FIRN_SEQ) VALUES (3, FALSE, 1)");
    rig.warehouse("DELETE FROM ORDERS_LINES WHERE SKU = 'e'");
    rig.warehouse("UPDATE LOGINS SET PIN = 'x'");
    Rig.Ended repair =
        rig.firn(
            "verify",
            "--repair",
            "--json",
            "--routes",
            routes.toString(),
            "--routes",
            MASK.toString());
    assertThat(repair.code()).as(repair.toString()).isZero();
    assertThat(repair.json().findValues("repaired").stream().mapToLong(JsonNode::asLong).sum())
        .isEqualTo(6);
  }

  private static void setsAsideARowThatAStepFailsOn(Rig rig) {
    rig.source.execute(
        "INSERT INTO docs VALUES (4, 'a+b %', 'SECRET', '')",
        "INSERT INTO own (id) VALUES (4)", "TRUNCATE orders");
    Rig.eventually(
        () ->
            assertThat(rig.firn("dead-letters", "list").out())
                .contains(
                    "{\"doc_id\":4}", "price cannot become decimal(6,1)", "steps.yaml line 23"));
    assertThat(rig.status("docs").state()).hasToString("incomplete");
    assertThat(rig.firn("verify", "--wait", "1m", rig.name("docs")).out())
        .contains("doc_id = 4: missing");
    rig.source.execute(
        "UPDATE docs SET price = '4' WHERE id = 4",
        "UPDATE own SET name = 'never' WHERE id IN (2, 4)");
    assertThat(rig.firn("dead-letters", "replay").code()).isZero();
    rig.awaitWarehouse("SELECT NAME FROM OWN", "ADA");
    rig.assertExact("docs", "orders_lines", "orders_eu");
    assertThat(rig.firn("verify", rig.name("own")).out()).contains("skipped", "which rows it has");
  }

  private static void readsAgainOnlyWhatHasOtherSteps(Rig rig, Path routes) throws Exception {
    rig.stop();
    List<String> same = List.of("customers", "own", "orders_lines");
    List<TableSnapshot> baselines =
        same.stream().map(table -> rig.captured(table).baseline()).toList();
    Files.writeString(routes, ROUTES.replace("${body[id]} > 0", "${body[id]} > 2"));
    rig.routes(routes, MASK).start();
    rig.assertExact("docs", "customers");
    assertThat(rig.warehouse("SELECT DOC_ID FROM DOCS WHERE NOT _FIRN_DELETED"))
        .containsExactly("4");
    assertThat(same.stream().map(table -> rig.captured(table).baseline())).isEqualTo(baselines);
  }

  private static void holdsARenamedTableUntilItHasItsFilter(Rig rig, Path routes) throws Exception {
    rig.stop();
    rig.source.execute(
        "ALTER TABLE own RENAME TO mine",
        "INSERT INTO mine (id, name) VALUES (5, 'eve'), (6, 'never')");
    rig.start();
    Rig.eventually(() -> assertThat(rig.firn("status").out()).contains("former-filter = ignore"));
    assertThat(rig.captured("mine").records()).isZero();

    rig.stop();
    Files.writeString(
        routes, Files.readString(routes).replace("public.own", "public.own,src.public.mine"));
    rig.routes(routes, MASK).start();
    rig.awaitWarehouse("SELECT NAME FROM MINE ORDER BY 1", "ADA", "EVE");
  }

  private static void refusesToStartWithoutTheMasks(Rig rig) {
    rig.stop();
    Rig.Ended forgotten = rig.firn("run", "--only", "capture", "--routes", MASK.toString());
    assertThat(forgotten.code()).isNotZero();
    assertThat(forgotten.err()).contains("out of Kafka, and now has none");
  }

  @Test
  void whatCannotBeRightIsRefusedWithItsFix() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, a text, tags text[])",
          "INSERT INTO t VALUES (1, 'a', '{x}')");
      Map<String, String> fixes =
          Map.of(
              "kamelet: {name: firn-mask-action, parameters: {columns: id}}",
              "Use firn-hash-action",
              "kamelet: {name: firn-mask-action, parameters: {columns: b}}",
              "names the column b",
              "kamelet: {name: firn-cast-action, parameters: {columns: a, type: money}}",
              "Write text, integer",
              "kamelet: {name: firn-filter-action, parameters: {condition: '${body[a] =='}}",
              "cannot read its condition",
              "filter: {simple: '${body[id]} > 1', steps: [kamelet: {name: firn-mask-action, parameters: {columns: a}}]}",
              "inside a choice",
              "kamelet: {name: firn-mask-action, parameters: {columns: a, keeplast: 1}}",
              "line 4: firn-mask-action has no parameter keeplast",
              "kamelet: {name: firn-mask-action, parameters: {column: a}}",
              "line 4: firn-mask-action needs the parameter columns",
              "kamelet: {name: firn-filter-action, parameters: {language: jq, condition: '.a != \"x.y\" and .c'}}",
              "names the column c",
              "setBody: {jq: '.b = 1'}",
              "Declare it with firn-add-column-action",
              "setBody: {jq: '.id += 1'}",
              "changes its key");
      for (Map.Entry<String, String> fix : fixes.entrySet()) {
        assertThat(
                rig.firn(
                        "preview",
                        "--routes",
                        route("before-kafka:src.public.t", fix.getKey()),
                        "src.*.*")
                    .err())
            .as(fix.getKey())
            .contains(fix.getValue());
      }
      String mask = "kamelet: {name: firn-mask-action, parameters: {columns: a}}";
      assertThat(
              rig.firn("preview", "--routes", route("before-snowflake:src.*.*", mask), "src.*.*")
                  .err())
          .contains("one.yaml line 4", "Start the route from before-kafka:src.*.*");
      assertThat(
              rig.firn(
                      "run",
                      "--only",
                      "capture",
                      "--routes",
                      route("before-kafka:src.public.t,src.public.u", mask))
                  .err())
          .contains("src.public.u, which has never matched");

      String unroll = "kamelet: {name: firn-unroll-action, parameters: {column: tags, table: c}}";
      assertThat(
              rig.firn(
                      "run", "--only", "capture", "--routes", route("before-kafka:src.*.t", unroll))
                  .err())
          .contains("REPLICA IDENTITY FULL");

      keepsCallsApartThatReadAlike(rig);
      comparesNumbersExactly(rig);

      Path sent = dir.resolve("sent");
      assertThat(
              rig.firn(
                      "preview",
                      "--routes",
                      route("before-kafka:src.*.*", "to: file:" + sent),
                      "src.*.*")
                  .code())
          .isZero();
      assertThat(sent).doesNotExist();
    }
  }

  @Test
  void aHashedKeyAndAChildTableFollowMySql() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      rig.source.execute(
          "CREATE TABLE t (id varchar(20) PRIMARY KEY, tags json)",
          "INSERT INTO t VALUES ('SECRET1', '[1, 2, 3]'), ('SECRET2', '[4]')",
          "CREATE TABLE bag (n int)",
          "INSERT INTO bag VALUES (1), (1), (5)",
          "CREATE TABLE odd (id int PRIMARY KEY)",
          "INSERT INTO odd VALUES (1)");
      Path routes =
          Files.writeString(
              dir.resolve("steps.yaml"),
              """
              - from:
                  uri: before-kafka:src.*.t
                  steps:
                    - kamelet: {name: firn-unroll-action, parameters: {column: tags, table: tags, type: integer}}
                    - kamelet: {name: firn-hash-action, parameters: {columns: id, secret: "0123456789+&%=abcdef"}}
              - from:
                  uri: before-kafka:src.*.bag
                  steps:
                    - to: "kamelet:firn-filter-action?language=jq&condition=.n < 3"
              - from:
                  uri: before-kafka:src.*.odd
                  steps:
                    - setBody: {jq: '.more = 1'}
              """);
      rig.routes(routes).start();
      rig.assertExact("t", "tags", "bag");
      rig.source.execute(
          "UPDATE t SET tags = '[7]' WHERE id = 'SECRET1'",
          "UPDATE t SET id = 'SECRET3' WHERE id = 'SECRET2'",
          "UPDATE bag SET n = 6 - n ORDER BY n DESC LIMIT 2");
      rig.assertExact("t", "tags", "bag");
      assertThat(rig.warehouse("SELECT VALUE FROM TAGS JOIN T USING (ID) ORDER BY 1"))
          .containsExactly("4", "7");
      assertThat(rig.warehouse("SELECT N FROM BAG")).containsExactly("1", "1");
      // HMAC-SHA-256 of SECRET1, by openssl.
      assertThat(rig.warehouse("SELECT ID FROM TAGS WHERE VALUE = 7"))
          .containsExactly("4db43ba6fa9ae5c740f143d2b62e64be7f90f5f5613d8ffe188021b538d1ca67");
      assertThat(rig.status("odd").state()).hasToString("held");
      assertThat(rig.status("odd").note()).contains("the column more");
      assertThat(everythingInKafka(rig)).doesNotContain("SECRET");
    }
  }

  private void comparesNumbersExactly(Rig rig) throws IOException {
    rig.source.execute(
        "CREATE TABLE n (id int PRIMARY KEY, d numeric(6,2), f float8, name text)",
        "INSERT INTO n VALUES (1, 20, 0.5, 'one'), (2, 20, 0, 'two'), (3, 3, 9, 'three'), (4, NULL, NULL, 'four')");
    String exact =
        "${body[d]} == 20 && ${body[f]} > 0 && ${body[id]} < 1.5 && ${body[f]} < ${body[id]}";
    assertThat(
            preview(
                    rig,
                    "kamelet: {name: firn-filter-action, parameters: {condition: '%s'}}"
                        .formatted(exact))
                .out()
                .split("in Snowflake:", 2)[1])
        .contains("one")
        .doesNotContain("two", "three", "four");
    assertThat(
            preview(
                    rig,
                    "kamelet: {name: firn-filter-action, parameters: {language: jq, condition: '.id == (1, 2)'}}")
                .out()
                .split("in Snowflake:", 2)[1])
        .contains("one", "two")
        .doesNotContain("three");
    assertThat(preview(rig, "setBody: {jq: '.d |= ('}").err())
        .contains("one.yaml line 4")
        .hasLineCount(1);
    assertThat(preview(rig, "setBody: {jq: 'select(.d > 5)'}").err())
        .contains("one.yaml line 4", "(.d // 0 | tonumber)");
    assertThat(
            preview(rig, "choice: {when: [{simple: '${body[f]} > 0', steps: [stop: {}]}]}").err())
        .contains("compares f in a way that simple gets wrong");
    assertThat(preview(rig, "setBody: {jq: 'select((.d // 0 | tonumber) > 5)'}").code()).isZero();
  }

  private Rig.Ended preview(Rig rig, String step) throws IOException {
    return rig.firn("preview", "--routes", route("before-kafka:src.*.n", step), "src.*.n");
  }

  private void keepsCallsApartThatReadAlike(Rig rig) throws IOException {
    rig.source.execute(
        "CREATE TABLE v (id int PRIMARY KEY, a text, b text)",
        "INSERT INTO v VALUES (1, 'a', 'b')",
        "CREATE TABLE w AS SELECT * FROM v");
    Path own = Files.createDirectory(dir.resolve("alike"));
    Files.writeString(
        own.resolve("hide-action.kamelet.yaml"),
        """
        apiVersion: camel.apache.org/v1
        kind: Kamelet
        metadata: {name: hide-action}
        spec:
          definition: {properties: {with: {type: string}}}
          template:
            from:
              uri: kamelet:source
              steps:
                - kamelet: {name: firn-mask-action, parameters: {columns: a}}
                - kamelet: {name: firn-mask-action, parameters: {columns: b, with: "{{with}}"}}
        """);
    Files.writeString(
        own.resolve("routes.yaml"),
        Stream.of("v", "w")
            .map(
                """
                - from:
                    uri: before-kafka:src.public.%1$s
                    steps:
                      - kamelet: {name: firn-cast-action, parameters: {columns: id, type: text}}
                      - kamelet: {name: hide-action, parameters: {with: hidden-%1$s}}
                      - kamelet: {name: firn-add-column-action, parameters: {column: c, expression: in-%1$s}}
                """
                    ::formatted)
            .collect(Collectors.joining()));
    Rig.Ended preview = rig.firn("preview", "--routes", own.toString(), "src.*.v", "src.*.w");
    assertThat(preview.out().replaceAll(" +", " "))
        .as(preview.err())
        .contains("1 *** hidden-v in-v", "1 *** hidden-w in-w");
  }

  private String route(String from, String step) throws IOException {
    return Files.writeString(
            dir.resolve("one.yaml"),
            "- from:\n    uri: \"%s\"\n    steps:\n      - %s\n".formatted(from, step))
        .toString();
  }

  /** Keys, values and headers of all the source's topics. */
  private static String everythingInKafka(Rig rig) {
    String prefix = rig.buffer().topics().state().replace("-state", "");
    Map<String, Object> options =
        Map.of("bootstrap.servers", Servers.kafka().address(), "auto.offset.reset", "earliest");
    StringBuilder all = new StringBuilder();
    try (KafkaConsumer<String, String> reader =
        new KafkaConsumer<>(options, new StringDeserializer(), new StringDeserializer())) {
      List<TopicPartition> partitions =
          reader.listTopics().values().stream()
              .flatMap(List::stream)
              .filter(partition -> partition.topic().startsWith(prefix))
              .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
              .toList();
      reader.assign(partitions);
      Map<TopicPartition, Long> ends = reader.endOffsets(partitions);
      while (partitions.stream()
          .anyMatch(partition -> reader.position(partition) < ends.get(partition))) {
        reader
            .poll(Duration.ofMillis(100))
            .forEach(
                record -> {
                  all.append(record.key()).append(record.value());
                  record.headers().forEach(header -> all.append(new String(header.value(), UTF_8)));
                });
      }
    }
    return all.toString();
  }
}
