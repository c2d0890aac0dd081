package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RawTableIT {
  @Test
  void aTableOfTheConnectorsIsNotTakenOverThoughItsColumnsFit() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      fixture.sql("CREATE TABLE ORDERS (RECORD_METADATA VARIANT, ID NUMBER(38,0), NAME VARCHAR)");
      fixture.sql("INSERT INTO ORDERS (ID, NAME) VALUES (7, 'landed')");
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      fixture.apply();
      assertThat(fixture.applied(orders).held()).contains("only one writer").doesNotContain("drop");
      assertThat(fixture.sql("SELECT ID FROM ORDERS")).containsExactly("7");
    }
  }
}
