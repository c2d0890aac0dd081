package dev.firn.source.hosts;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.source.SourceEngine.Writable;
import dev.firn.source.SourceException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostSurveyTest {
  private final HostSurvey opening = survey("2", "read-only");

  @ParameterizedTest
  @CsvSource({"2, read-only", "2, down", "2, 1", "down, 1", "down, down", "read-only, read-only"})
  void theStreamStaysUnlessAnotherHostHasTakenOver(String a, String b) {
    assertThatCode(() -> survey(a, b).requireSamePrimaryAs(opening)).doesNotThrowAnyException();
  }

  /** A server that takes no new connections can keep the stream's open, as in a smart shutdown. */
  @ParameterizedTest
  @CsvSource({"2, 3", "read-only, 2", "down, 2", "down, 3"})
  void theStreamLeavesAFormerPrimary(String a, String b) {
    assertThatThrownBy(() -> survey(a, b).requireSamePrimaryAs(opening))
        .hasMessageContaining("b:5432 has taken over from a:5432");
  }

  /** A number is the rank of a host that takes writes. */
  private static HostSurvey survey(String a, String b) {
    return new HostSurvey(
        host -> {
          String state = host.host().equals("a") ? a : b;
          return switch (state) {
            case "down" -> throw SourceException.outage("It is down.");
            case "read-only" -> Optional.empty();
            default -> Optional.of(new Writable(host.host(), Long.parseLong(state)));
          };
        },
        Settings.of(Map.of("source.src.url", "postgresql://firn@a,b/shop")).source("src"));
  }
}
