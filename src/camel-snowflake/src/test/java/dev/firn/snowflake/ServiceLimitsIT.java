package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import net.snowflake.client.api.resultset.SnowflakeResultSet;
import net.snowflake.client.api.resultset.SnowflakeResultSetSerializable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Snowflake does by default, or for a while, that a client must be ready for. */
class ServiceLimitsIT extends SnowflakeTestSupport {

  @Test
  void aResultsChunksStaySmall() throws SQLException {
    try (Connection connection = account.connect("test");
        Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SELECT REPEAT('x', 100000) FROM TABLE(GENERATOR(ROWCOUNT => 560))")) {
      for (SnowflakeResultSetSerializable chunk :
          rows.unwrap(SnowflakeResultSet.class).getResultSetSerializables(1)) {
        assertThat(chunk.getUncompressedDataSizeInBytes()).isLessThan(18_000_000);
      }
    }
  }

  @Test
  void anAuthenticationPolicyIsARefusalAndNoOutage() {
    faults.forbidKeyPairs(true);
    assertThat(SnowflakeFault.classify(catchThrowable(() -> account.connect("test").close())))
        .isEqualTo(SnowflakeFault.Kind.REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "snowpipe"})
  void aNewPipeIsWaitedForButNotForEver(String loader) throws Exception {
    String uri = "snowflake:" + schema + "?waitForCommit=false&fileInterval=0&loader=" + loader;
    faults.pipeDelay(Duration.ZERO);
    route("in", uri);
    faults.missNextPipeCalls(2);
    assertCommits(send(append("T", "a", 0, 5)));
    assertThat(ids("T")).isEqualTo(range(0, 5));

    route("impatient", uri + "&commitTimeout=200ms");
    faults.missNextPipeCalls(Integer.MAX_VALUE);
    assertFails(send("impatient", append("T", "a", 6, 6)), "exists");
  }
}
