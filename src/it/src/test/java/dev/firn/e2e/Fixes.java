package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Rig;
import dev.firn.wiring.Pipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Does what an administrator would with the text that Firn prints. */
final class Fixes {
  private static final Pattern STATEMENT =
      Pattern.compile("\\b(ALTER|CALL|GRANT|CREATE|DROP|SET PERSIST|SELECT pg_\\w+)[ (][^;\\n]*;");

  private Fixes() {}

  /** The one finding that has these words, with the lines under it. */
  static String finding(Rig.Ended doctor, String level, String words) {
    List<String> found =
        Stream.of(doctor.out().split("\n(?! {6})", -1))
            .filter(finding -> finding.startsWith("  " + level) && finding.contains(words))
            .toList();
    assertThat(found).as("%s with \"%s\" in %s", level, words, doctor).hasSize(1);
    return found.get(0);
  }

  static String[] statements(String text) {
    String[] statements =
        STATEMENT.matcher(text).results().map(MatchResult::group).toArray(String[]::new);
    assertThat(statements).as("statements in " + text).isNotEmpty();
    return statements;
  }

  /** The lines under a finding, each of the form {@code name = value}, without their spaces. */
  static List<String> options(String finding) {
    return finding.lines().skip(1).map(line -> line.replace(" ", "")).toList();
  }

  /** Runs the {@code firn} command that the finding ends in. */
  static void runFirn(Rig rig, String finding, String... more) {
    List<String> words =
        Stream.concat(
                Stream.of(finding.split("\n +firn ", 2)[1].replace("'", "").split(" ", -1)),
                Stream.of(more))
            .toList();
    Rig.Ended ended = rig.firn(words.get(0), words.subList(1, words.size()).toArray(String[]::new));
    assertThat(ended.code()).as(ended.toString()).isZero();
  }

  /** As the stand-in's own user, who administers it. */
  static void runInSnowflake(String script) {
    try (Pipeline admin = new Pipeline(Settings.of(SharedStandIn.get().settings()));
        Connection session = admin.snowflake().connect("test");
        Statement statement = session.createStatement()) {
      for (String each : script.replaceAll("(?m)^--.*", "").strip().split(";", -1)) {
        if (!each.isBlank()) {
          statement.execute(each);
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException(script + ": " + e.getMessage(), e);
    }
  }

  /** Kafka's command-line tools are not at hand, so their options go to its admin client. */
  static void runKafkaTools(Admin admin, String text) throws Exception {
    for (String line :
        text.lines().map(String::strip).filter(each -> each.startsWith("kafka-")).toList()) {
      if (line.startsWith("kafka-configs.sh")) {
        List<AlterConfigOp> changes =
            Stream.of(values(line, "add-config").get(0).split(",", -1))
                .map(pair -> pair.split("=", 2))
                .map(
                    pair ->
                        new AlterConfigOp(
                            new ConfigEntry(pair[0], pair[1]), AlterConfigOp.OpType.SET))
                .toList();
        admin
            .incrementalAlterConfigs(
                Map.of(
                    new ConfigResource(ConfigResource.Type.TOPIC, values(line, "topic").get(0)),
                    changes))
            .all()
            .get();
        continue;
      }
      String kind =
          Stream.of("topic", "group", "transactional-id", "cluster")
              .filter(each -> line.contains(" --" + each + " "))
              .findFirst()
              .orElseThrow();
      ResourcePattern resource =
          new ResourcePattern(
              ResourceType.fromString(kind.replace('-', '_')),
              kind.equals("cluster") ? "kafka-cluster" : values(line, kind).get(0),
              values(line, "resource-pattern-type").stream()
                  .map(type -> PatternType.fromString(type.toUpperCase(Locale.ROOT)))
                  .findFirst()
                  .orElse(PatternType.LITERAL));
      admin
          .createAcls(
              values(line, "operation").stream()
                  .map(
                      operation ->
                          AclOperation.fromString(operation.replaceAll("(?<=.)([A-Z])", "_$1")))
                  .map(
                      operation ->
                          new AclBinding(
                              resource,
                              new AccessControlEntry(
                                  values(line, "allow-principal").get(0),
                                  "*",
                                  operation,
                                  AclPermissionType.ALLOW)))
                  .toList())
          .all()
          .get();
    }
  }

  private static List<String> values(String line, String option) {
    return Pattern.compile(" --" + option + " (\\S+)")
        .matcher(line)
        .results()
        .map(found -> found.group(1))
        .toList();
  }
}
