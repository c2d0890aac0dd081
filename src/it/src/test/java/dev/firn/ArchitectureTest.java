package dev.firn;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
  private static final List<List<String>> GROUPS =
      List.of(
          List.of("snowflake", "change", "standin"),
          List.of("config"),
          List.of("kafka", "source", "warehouse", "broker"),
          List.of("buffer"),
          List.of("transform", "connect", "ops"),
          List.of("capture", "load", "apply", "verify", "debeziumtopic", "feed"),
          List.of("rawtopic", "kamelet"),
          List.of("status"),
          List.of("doctor"),
          List.of("wiring"),
          List.of("cli"),
          List.of("demo"));

  private static final Set<String> API =
      Set.of(
          "snowflake.SnowflakeComponent",
          "snowflake.SnowflakeEndpoint",
          "snowflake.SnowflakeConfiguration",
          "snowflake.SnowflakeAccount",
          "snowflake.Append",
          "snowflake.SnowflakeFault",
          "snowflake.InvalidOptionException");

  /** The JVM, Camel or a driver makes these, calls their methods, or passes them between steps. */
  private static final Set<String> REFLECTED =
      Set.of(
          "cli.Firn",
          "demo.DemoCommand",
          "demo.SandboxCommand",
          "source.mariadb.MariaDbEngine",
          "source.mysql.MySqlEngine",
          "source.mysql.connection.TlsSocketFactory",
          "source.postgres.PostgresEngine",
          "kafka.RotatingSaslLogin",
          "apply.ChunkSteps",
          "apply.LiveSteps",
          "apply.RoundSteps",
          "load.LoadBatchSteps",
          "load.ResolvedBatch",
          "load.MappedBatch",
          "rawtopic.RawTopicSteps",
          "ops.ingest.IngestRecord",
          "ops.ingest.Rejection",
          "feed.ChangeMessages",
          "feed.InOrder",
          "transform.ActionStep",
          "wiring.DeclaredSource",
          "snowflake.SnowflakeComponentConfigurer",
          "snowflake.SnowflakeEndpointConfigurer",
          "snowflake.SnowflakeEndpointUriFactory");

  /** The handles by which tests and benchmarks drive the servers and the engines. */
  private static final Set<String> FOR_TESTS =
      Set.of(
          "demo.Sandbox",
          "demo.database.LocalMariaDb",
          "demo.database.LocalMySql",
          "demo.database.LocalPostgres",
          "source.mysql.MySqlSource");

  /** What an upgrade of Debezium can break. */
  private static final Set<String> DEBEZIUM_ADAPTERS =
      Set.of(
          "source.postgres.connection.DebeziumConnections",
          "source.postgres.connection.PostgresServer",
          "source.mysql.log.BinlogConnection",
          "source.mysql.ddl.MySqlGrammar",
          "source.mysql.ddl.DdlReader",
          "source.mysql.ddl.DmlTargets",
          "source.mysql.ddl.TableClauseReader",
          "source.mysql.ddl.ColumnClauseReader");

  /** Other packages use only their constants or pass them on, which leaves no trace in bytecode. */
  private static final Set<String> INLINED =
      Set.of(
          "config.properties.SecretStores",
          "source.postgres.log.ReplicationMonitor",
          "standin.translate.FromItem",
          "transform.action.UnrollAction");

  private static final JavaClasses CLASSES =
      ArchConfiguration.withThreadLocalScope(
          configuration -> {
            configuration.setResolveMissingDependenciesFromClassPath(false);
            return new ClassFileImporter()
                .withImportOption(
                    place -> !place.contains("/test-classes/") && !place.contains("-tests.jar"))
                .importPackages("dev.firn");
          });

  @Test
  void aPackageImportsOnlyFromTheGroupsAboveItsOwn() {
    for (int group = 0; group < GROUPS.size(); group++) {
      for (String own : GROUPS.get(group)) {
        String[] others =
            GROUPS.stream()
                .skip(group)
                .flatMap(List::stream)
                .filter(other -> !other.equals(own))
                .map(other -> "dev.firn." + other + "..")
                .toArray(String[]::new);
        noClasses()
            .that()
            .resideInAPackage("dev.firn." + own + "..")
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(others)
            .check(CLASSES);
      }
    }
  }

  @Test
  void everyPackageIsInAGroup() {
    assertThat(CLASSES.stream().map(each -> each.getPackageName().split("\\.", -1)[2]).distinct())
        .containsExactlyInAnyOrderElementsOf(GROUPS.stream().flatMap(List::stream).toList());
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(topLevelClasses().map(JavaClass::getSimpleName)).doesNotHaveDuplicates();
  }

  @Test
  void noPackageOutgrowsOneJob() {
    assertThat(topLevelClasses().collect(groupingBy(JavaClass::getPackageName, counting())))
        .allSatisfy((name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(30));
  }

  @Test
  void onlyAnEngineKnowsItselfAndItsDriver() {
    Map.of(
            "dev.firn.source.postgres..",
            "org.postgresql..",
            "dev.firn.source.mysql..",
            "com.mysql..",
            "dev.firn.source.mariadb..",
            "org.mariadb..")
        .forEach(
            (engine, driver) ->
                noClasses()
                    .that()
                    // MariaDB is a dialect of MySQL.
                    .resideOutsideOfPackages(engine, engine.replace("mysql", "mariadb"))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(engine, driver)
                    .check(CLASSES));
  }

  @Test
  void debeziumsInternalsStayBehindTheAdapters() {
    assertThat(
            CLASSES.stream()
                .filter(
                    each ->
                        each.getDirectDependenciesFromSelf().stream()
                            .map(use -> use.getTargetClass().getPackageName())
                            .anyMatch(
                                used ->
                                    used.startsWith("io.debezium.")
                                        && !used.equals("io.debezium.config")))
                .map(ArchitectureTest::shortName)
                .distinct())
        .containsExactlyInAnyOrderElementsOf(DEBEZIUM_ADAPTERS);
  }

  @Test
  void aClassIsPublicOnlyIfSomethingOutsideItsPackageNeedsIt() {
    classes()
        .that()
        .areTopLevelClasses()
        .and(describe("no other package uses", each -> !isUsedOutsideItsPackage(each)))
        .and(
            describe(
                "are not listed here",
                each ->
                    Stream.of(API, REFLECTED, FOR_TESTS, INLINED)
                        .noneMatch(list -> list.contains(shortName(each)))))
        .should()
        .notBePublic()
        .check(CLASSES);
  }

  @Test
  void whatIsReachedFromOutsideIsPublic() {
    assertThat(
            CLASSES.stream()
                .filter(each -> each.getModifiers().contains(JavaModifier.PUBLIC))
                .map(ArchitectureTest::shortName))
        .containsAll(API)
        .containsAll(REFLECTED);
  }

  @Test
  void theApiNamesNoOtherClassOfFirn() {
    assertThat(
            CLASSES.stream()
                .filter(each -> API.contains(shortName(each)))
                .flatMap(each -> each.getMembers().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(member -> member.getAllInvolvedRawTypes().stream())
                .filter(type -> type.getName().startsWith("dev.firn."))
                .map(ArchitectureTest::shortName))
        .isNotEmpty()
        .isSubsetOf(API);
  }

  @Test
  void changesKnowNothingOfCamelKafkaOrSql() {
    noClasses()
        .that()
        .resideInAPackage("dev.firn.change..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.camel..", "org.apache.kafka..", "java.sql..")
        .check(CLASSES);
  }

  private static Stream<JavaClass> topLevelClasses() {
    return CLASSES.stream()
        .filter(each -> each.isTopLevelClass() && !each.getSimpleName().equals("package-info"));
  }

  private static boolean isUsedOutsideItsPackage(JavaClass type) {
    return CLASSES.stream()
        .filter(each -> shortName(each).equals(shortName(type)))
        .flatMap(each -> each.getDirectDependenciesToSelf().stream())
        .anyMatch(use -> !use.getOriginClass().getPackageName().equals(type.getPackageName()));
  }

  /** A nested class goes by the one around it. */
  private static String shortName(JavaClass type) {
    String name = type.getName().substring("dev.firn.".length());
    return name.contains("$") ? name.substring(0, name.indexOf('$')) : name;
  }
}
