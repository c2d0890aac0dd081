package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spi.UriParam;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The options, and the catalog that describes them. */
class OptionsTest {
  private static final List<Field> OPTIONS =
      Stream.of(SnowflakeConfiguration.class.getDeclaredFields())
          .filter(field -> field.isAnnotationPresent(UriParam.class))
          .toList();

  private final CamelContext camel = new DefaultCamelContext();

  @BeforeEach
  void start() {
    camel.start();
  }

  @AfterEach
  void stop() {
    camel.stop();
  }

  @Test
  void onlyTheComponentMakesAnInvalidOptionException() {
    assertThat(InvalidOptionException.class.getConstructors()).isEmpty();
  }

  @Test
  void theGeneratedCatalogIsCurrent() throws IOException {
    JsonNode descriptor =
        new ObjectMapper()
            .readTree(getClass().getResource("/META-INF/dev/firn/snowflake/snowflake.json"));
    assertThat(descriptor.at("/component/artifactId").asText())
        .isEqualTo("camel-snowflake-ingest-custom");
    JsonNode catalog = descriptor.get("properties");
    assertThat(OPTIONS)
        .as("run mvn -Dquick -Pgenerate process-classes")
        .isNotEmpty()
        .allSatisfy(
            field -> {
              UriParam option = field.getAnnotation(UriParam.class);
              JsonNode entry = catalog.path(field.getName());
              assertThat(entry.path("description").asText()).isEqualTo(option.description());
              assertThat(entry.path("defaultValue").asText()).isEqualTo(option.defaultValue());
              assertThat(entry.path("secret").asBoolean()).isEqualTo(option.secret());
            });
  }

  @Test
  void theStatedDefaultsAreTheRealOnes() {
    String query =
        OPTIONS.stream()
            .filter(field -> !stated(field).isEmpty())
            .map(field -> field.getName() + "=" + stated(field))
            .collect(Collectors.joining("&"));
    assertThat(
            camel.getEndpoint("snowflake:DB?" + query, SnowflakeEndpoint.class).getConfiguration())
        .usingRecursiveComparison()
        .isEqualTo(new SnowflakeConfiguration());
  }

  @Test
  void endpointsDoNotShareOptions() {
    assertThat(
            camel
                .getEndpoint("snowflake:A?flushRows=1", SnowflakeEndpoint.class)
                .getConfiguration()
                .getFlushRows())
        .isOne();
    assertThat(
            camel
                .getEndpoint("snowflake:B", SnowflakeEndpoint.class)
                .getConfiguration()
                .getFlushRows())
        .isEqualTo(50_000);
  }

  @ParameterizedTest
  @CsvSource({
    "snowflake:A.B.C.D, names no table",
    "snowflake:A..C, names no table",
    "snowflake:A?flushRows=0, flushRows is 0",
    "snowflake:A?flushRow=1, flushRow",
    "snowflake:A, url is missing",
    "snowflake:A?url=localhost&user=u, privateKey is missing",
    "snowflake:A?url=localhost&user=u&privateKey=k.p8&token=hunter2, more than one way",
    "snowflake:A?url=localhost&user=u&token=RAW(hunter2 x), has a space",
    "snowflake:A?url=localhost&user=u&oauthClientSecret=hunter2, oauthTokenUrl is missing",
    "snowflake:A?url=localhost&user=u&oauthTokenUrl=http://idp.invalid/token, https://",
    "snowflake:A?url=localhost&user=u&privateKey=absent.p8&privateKeyPassphrase=hunter2, absent.p8 does not exist",
    "snowflake:A?url=localhost&user=u&privateKey=RAW(-----BEGIN PRIVATE KEY-----hunter2), cut short"
  })
  void aMistakeStopsTheRouteFromStarting(String uri, String cause) {
    assertThatThrownBy(
            () -> RouteBuilder.addRoutes(camel, routes -> routes.from("direct:in").to(uri)))
        .hasStackTraceContaining(cause)
        .satisfies(
            failure ->
                assertThat(org.assertj.core.util.Throwables.getStackTrace(failure))
                    .doesNotContain("hunter2"));
  }

  private static String stated(Field option) {
    return option.getAnnotation(UriParam.class).defaultValue();
  }
}
