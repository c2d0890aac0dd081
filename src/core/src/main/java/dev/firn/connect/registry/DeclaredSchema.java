package dev.firn.connect.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.connect.ConnectSchemas;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A registry's schema in the form of {@link ConnectSchemas}. Its trees must not be changed.
 *
 * @param fields the top-level ones
 * @param whole may be costly, so keep what it gives
 * @param plain whether its values are complete as they are read: otherwise it has defaults, or
 *     logical types that are still numbers and base64
 */
public record DeclaredSchema(
    Map<String, JsonNode> fields, Supplier<JsonNode> whole, boolean plain) {

  static DeclaredSchema of(JsonNode whole, boolean plain) {
    return new DeclaredSchema(ConnectSchemas.fields(whole), () -> whole, plain);
  }
}
