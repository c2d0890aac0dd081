package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.snowflake.auth.Pems;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;
import org.bouncycastle.openssl.PKCS8Generator;
import org.junit.jupiter.api.Test;

class KameletIT extends SnowflakeTestSupport {
  private static final String NAME = "firn-snowflake-sink";

  @Test
  void landsRowsWithOnlyItsRequiredParameters() throws Exception {
    route(
        "in",
        "kamelet:%s?url=%s&user=%s&privateKey=%s&table=%s.T"
            .formatted(
                NAME,
                account.url(),
                login.get("snowflake.user"),
                login.get("snowflake.private-key"),
                schema));
    template.sendBody("direct:in", "{\"id\":1}");
    assertThat(ids("T")).containsExactly(1L);
  }

  @Test
  void makesItsTableAndUpserts() throws Exception {
    route(
        "in",
        "kamelet:%s?url=%s&user=%s&privateKey=%s&warehouse=%s&table=%s.NEW&createTable=true&operation=upsert&key=id"
            .formatted(
                NAME,
                account.url(),
                login.get("snowflake.user"),
                login.get("snowflake.private-key"),
                account.warehouse(),
                schema));

    template.sendBody("direct:in", "{\"id\":1}");
    template.sendBody("direct:in", "{\"id\":1}");

    assertThat(ids("NEW")).containsExactly(1L);
  }

  @Test
  void takesAnEncryptedKeyFromProperties() throws Exception {
    String passphrase = "a+b&c=%d e";
    String key =
        Pems.pkcs8(
            Pems.read(login.get("snowflake.private-key")), PKCS8Generator.AES_256_CBC, passphrase);
    Map.of(
            "url",
            account.url(),
            "user",
            login.get("snowflake.user"),
            "role",
            login.get("snowflake.role"),
            "privateKey",
            key,
            "privateKeyPassphrase",
            passphrase,
            "table",
            schema + ".T")
        .forEach(
            (name, value) ->
                context
                    .getPropertiesComponent()
                    .addOverrideProperty("camel.kamelet." + NAME + "." + name, value));
    route("in", "kamelet:" + NAME);
    template.sendBody("direct:in", Map.of("id", 1));
    assertThat(ids("T")).containsExactly(1L);
  }

  @Test
  void itsParametersAreTheEndpointsOptions() throws IOException {
    JsonNode spec =
        new YAMLMapper()
            .readTree(getClass().getResource("/kamelets/" + NAME + ".kamelet.yaml"))
            .get("spec");
    JsonNode catalog =
        new ObjectMapper()
            .readTree(getClass().getResource("/META-INF/dev/firn/snowflake/snowflake.json"))
            .get("properties");
    JsonNode parameters = spec.at("/definition/properties");
    assertThat(
            Pattern.compile("\\{\\{\\??(\\w+)}}")
                .matcher(spec.get("template").toString())
                .results()
                .map(used -> used.group(1))
                .filter(name -> !name.equals("snowflakeOptions")))
        .containsExactlyInAnyOrderElementsOf(
            parameters.propertyStream().map(Map.Entry::getKey).toList());
    parameters.forEachEntry(
        (name, parameter) -> {
          JsonNode option = catalog.get(name.equals("table") ? "target" : name);
          assertThat(parameter.fieldNames()).toIterable().contains("title", "description");
          assertThat(parameter.get("type").asText())
              .isEqualTo(option.get("type").asText().replaceAll("duration|enum", "string"));
          assertThat(parameter.path("default").asText())
              .isEqualTo(option.path("defaultValue").asText());
          assertThat(parameter.path("format").asText().equals("password"))
              .isEqualTo(option.get("secret").asBoolean());
        });
  }
}
