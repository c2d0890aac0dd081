package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RawTableIT {
  @Test
  void aTableOfTheConnectorsIsNotTakenOverThoughItsColumnsFit() throws SQLException {
    try (Rig rig = new Rig()) {
      rig.sql("CREATE TABLE ORDERS (RECORD_METADATA VARIANT, ID NUMBER(38,0), NAME VARCHAR)");
      rig.sql("INSERT INTO ORDERS (ID, NAME) VALUES (7, 'landed')");
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      rig.apply();
      assertThat(rig.applied(orders).held()).contains("only one writer").doesNotContain("drop");
      assertThat(rig.sql("SELECT ID FROM ORDERS")).containsExactly("7");
    }
  }
}
