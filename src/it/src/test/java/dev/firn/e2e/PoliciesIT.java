package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class PoliciesIT {
  @Test
  void verifyAndDoctorNameAMaskThatDoesNotExemptFirn() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, mail text, price numeric(4,2), f float8, ok bool, b bytea, d date, tm time, ts timestamp, tz timestamptz, j jsonb)",
          "INSERT INTO t VALUES (1, 'ada@example.org', 1.5, 'NaN', false, 'x', 'infinity', '01:02', now(), now(), '{\"b\": 1, \"a\": [1.0]}')");
      rig.load();
      rig.warehouse("CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> '***'");
      rig.warehouse("ALTER TABLE T ALTER COLUMN MAIL SET MASKING POLICY HIDE");

      Rig.Ended verify = rig.firn("verify", "--json");
      assertThat(verify.code()).isNotZero();
      assertThat(verify.json().get("tables").get(0).toString())
          .contains("unfinished", "HIDE on MAIL");
      Rig.Ended doctor = rig.firn("doctor", "--no-trial");
      assertThat(doctor.code()).isEqualTo(1);
      assertThat(doctor.out()).contains("IS_ROLE_IN_SESSION");

      rig.warehouse("ALTER MASKING POLICY HIDE SET BODY -> V");
      rig.source.execute("UPDATE t SET price = 2.5");
      rig.assertExact();
    }
  }
}
