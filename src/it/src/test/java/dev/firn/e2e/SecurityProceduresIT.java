package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the two procedures of docs/security.md, step by step. */
class SecurityProceduresIT {
  private static final List<String> MODES = List.of("replica", "soft-delete", "history", "log");

  @Test
  void aKeyIsRotatedAndAPersonErasedWhileChangesGoOn(@TempDir Path dir) throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES);
        Admin admin = Admin.create(RawRig.clients())) {
      for (String mode : MODES) {
        rig.source.execute("CREATE TABLE " + table(mode) + " (id int PRIMARY KEY, name text)");
        rig.rule(table(mode), "mode", mode);
      }
      change(rig, "INSERT INTO %s VALUES (1, 'Ada'), (42, 'Eve')");
      String user = "ROTOR_" + rig.schema();
      KeyPair old = KeyPairGenerator.getInstance("RSA").generateKeyPair();
      KeyPair next = KeyPairGenerator.getInstance("RSA").generateKeyPair();
      Fixes.runInSnowflake(
          "CREATE USER %s TYPE = SERVICE RSA_PUBLIC_KEY = '%s'; GRANT ROLE %s TO USER %1$s"
              .formatted(user, text(old.getPublic()), rig.settings().get("snowflake.role")));
      Path key = Files.writeString(dir.resolve("key.p8"), text(old.getPrivate()));
      rig.set("snowflake.user", user).set("snowflake.private-key", key.toString()).load();

      Fixes.runInSnowflake(
          "ALTER USER %s SET RSA_PUBLIC_KEY_2 = '%s'".formatted(user, text(next.getPublic())));
      Files.writeString(key, text(next.getPrivate()));
      assertThat(rig.firn("doctor", "--no-trial").out()).contains("Snowflake: ok");
      Fixes.runInSnowflake("ALTER USER %s UNSET RSA_PUBLIC_KEY".formatted(user));
      SharedStandIn.get().faults().expireTokens();
      change(rig, "UPDATE %s SET name = name || ' Doe'");
      rig.assertExact();

      change(rig, "DELETE FROM %s WHERE id = 42");
      rig.assertExact();
      Map<TopicPartition, RecordsToDelete> ends = endOffsets(rig, admin);
      rig.assertExact();
      admin.deleteRecords(ends).all().get();
      for (String mode : MODES) {
        String log = ChangeLog.of(rig.source.name(), rig.id(table(mode))).sqlName();
        sql(
            rig,
            "DELETE FROM %s WHERE '42' IN (DATA:c1::string, BEFORE:c1::string)".formatted(log));
        assertThat(sql(rig, "SELECT * FROM " + log)).contains("Ada").doesNotContain("Eve");
      }
      sql(rig, "DELETE FROM %s.IN_SOFTDELETE WHERE ID = 42".formatted(rig.schema()));
      sql(rig, "DELETE FROM %s.IN_HISTORY WHERE ID = 42".formatted(rig.schema()));

      rig.stop();
      rig.start();
      change(rig, "INSERT INTO %s VALUES (2, 'Bob')");
      rig.assertExact();
      for (String mode : MODES) {
        assertThat(rig.status(table(mode)).state()).as(mode).hasToString("current");
        assertThat(sql(rig, "SELECT * FROM %s.%s".formatted(rig.schema(), table(mode))))
            .contains("Ada Doe", "Bob")
            .doesNotContain("Eve");
      }
      assertThat(
              rig.set("snowflake.private-key", text(old.getPrivate()))
                  .firn("sql", "SELECT 1")
                  .code())
          .isEqualTo(2);
    }
  }

  private static String table(String mode) {
    return "in_" + mode.replace("-", "");
  }

  private static void change(Rig rig, String statement) {
    MODES.forEach(mode -> rig.source.execute(statement.formatted(table(mode))));
  }

  private static String sql(Rig rig, String statement) {
    Rig.Ended ended = rig.firn("sql", statement);
    assertThat(ended.code()).as(ended.toString()).isZero();
    return ended.out();
  }

  private static String text(java.security.Key key) {
    return Base64.getEncoder().encodeToString(key.getEncoded());
  }

  private static Map<TopicPartition, RecordsToDelete> endOffsets(Rig rig, Admin admin)
      throws Exception {
    Map<TopicPartition, RecordsToDelete> ends = new HashMap<>();
    for (String mode : MODES) {
      TopicPartition only = new TopicPartition(rig.captured(table(mode)).topic(), 0);
      long end =
          admin.listOffsets(Map.of(only, OffsetSpec.latest())).partitionResult(only).get().offset();
      ends.put(only, RecordsToDelete.beforeOffset(end));
    }
    return ends;
  }
}
