package dev.firn;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
  private static final List<List<String>> GROUPS =
      List.of(
          List.of("snowflake", "change", "config"),
          List.of("buffer", "source", "warehouse"),
          List.of("transform"),
          List.of("capture", "load", "apply", "verify", "feed"),
          List.of("topic"),
          List.of("ops", "sandbox"),
          List.of("wiring"),
          List.of("cli"));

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
          "source.mysql.TlsSocketFactory",
          "apply.RoundSteps",
          "load.BatchSteps",
          "topic.RawSteps",
          "ops.ingest.Posted",
          "ops.ingest.Rejection",
          "feed.ChangeMessages",
          "feed.InOrder",
          "transform.ActionStep",
          "wiring.DeclaredSource",
          "snowflake.SnowflakeComponentConfigurer",
          "snowflake.SnowflakeEndpointConfigurer",
          "snowflake.SnowflakeEndpointUriFactory");

  /** The handles by which tests and benchmarks drive the stand-in and the throwaway databases. */
  private static final Set<String> FOR_TESTS =
      Set.of("sandbox.Faults", "sandbox.Meter", "cli.demo.LocalDatabase", "cli.demo.LocalPostgres");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .importUrl(dev.firn.cli.Firn.class.getProtectionDomain().getCodeSource().getLocation());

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
  void aClassIsPublicOnlyIfSomethingOutsideItsPackageNeedsIt() {
    classes()
        .that()
        .areTopLevelClasses()
        .and(describe("no other package uses", each -> !isUsedOutsideItsPackage(each)))
        .and(
            describe(
                "are not listed here",
                each ->
                    Stream.of(API, REFLECTED, FOR_TESTS)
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
        .resideInAnyPackage("org.apache..", "java.sql..")
        .check(CLASSES);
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
