package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.snowflake.sql.Sql;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Accounts;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExactFloatIT {

  @Test
  void everyKindOfDoubleComesBackWithAllItsBits() throws SQLException {
    List<Double> sent =
        new ArrayList<>(
            List.of(
                0.0,
                1.0,
                -0.1,
                Math.nextDown(1.0),
                Math.nextDown(0x1p900),
                Double.MIN_VALUE,
                Math.nextDown(Double.MIN_NORMAL),
                -Double.MAX_VALUE,
                Double.NaN,
                Double.POSITIVE_INFINITY,
                Double.NEGATIVE_INFINITY));
    new Random(1).longs(200).mapToDouble(Double::longBitsToDouble).forEach(sent::add);
    String sql =
        "SELECT %s FROM (SELECT CAST(VALUE AS VARCHAR)::FLOAT AS F, INDEX FROM TABLE(FLATTEN(INPUT => SPLIT('%s', ',')))) ORDER BY INDEX"
            .formatted(
                ExactFloat.sql("F"),
                Sql.list(sent, Object::toString).replace(" ", "").replace("Infinity", "inf"));

    List<Double> fetched = new ArrayList<>();
    try (Connection connection = Accounts.of(SharedStandIn.get().settings()).connect("test");
        java.sql.Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        fetched.add(ExactFloat.parse(rows.getString(1)));
      }
    }
    assertThat(fetched).isEqualTo(sent);
  }
}
