package dev.firn.standin.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SpecVersion.VersionFlag;
import com.networknt.schema.SpecVersionDetector;
import com.networknt.schema.ValidationMessage;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Whether a JSON Schema is valid, and whether it may follow another. */
final class JsonSchemaRules {

  private JsonSchemaRules() {}

  /** By its draft's own schema, which the library's jar has. */
  static void check(JsonNode schema, Set<String> references) {
    VersionFlag draft =
        SpecVersionDetector.detectOptionalVersion(schema, false).orElse(VersionFlag.V7);
    Set<ValidationMessage> faults =
        JsonSchemaFactory.getInstance(draft)
            .getSchema(SchemaLocation.of(draft.getId()))
            .validate(schema);
    if (!faults.isEmpty()) {
      throw new IllegalArgumentException(faults.iterator().next().getMessage());
    }
    for (JsonNode reference : schema.findValues("$ref")) {
      String document = reference.asText().split("#", 2)[0];
      if (!document.isEmpty()
          && !references.contains(document)
          && !schema.findValuesAsText("$id").contains(document)) {
        throw new IllegalArgumentException("no reference for " + document);
      }
    }
  }

  /** Whether it accepts all that the earlier one did, by types, enums, properties and items. */
  static boolean reads(JsonNode schema, JsonNode earlier) {
    if (schema.equals(earlier) || acceptsAll(schema) || !earlier.asBoolean(true)) {
      return true;
    } else if (earlier.has("oneOf")) {
      return earlier.get("oneOf").valueStream().allMatch(each -> reads(schema, each));
    } else if (schema.has("oneOf")) {
      return schema.get("oneOf").valueStream().anyMatch(each -> reads(each, earlier));
    }
    return schema.asBoolean(true)
        && allows(schema.path("type"), earlier.path("type"))
        && allows(schema.path("enum"), earlier.path("enum"))
        && reads(schema.path("items"), earlier.path("items"))
        && reads(schema.path("additionalProperties"), earlier.path("additionalProperties"))
        && Stream.of(schema, earlier)
            .flatMap(each -> each.path("properties").propertyStream())
            .allMatch(
                each -> reads(property(schema, each.getKey()), property(earlier, each.getKey())))
        && list(schema.path("required")).stream()
            .allMatch(
                name ->
                    list(earlier.path("required")).contains(name)
                        || property(schema, name).has("default"));
  }

  private static boolean acceptsAll(JsonNode schema) {
    return schema.isEmpty() && schema.asBoolean(true);
  }

  /** So a new property narrows an object that allowed any. */
  private static JsonNode property(JsonNode schema, String name) {
    JsonNode own = schema.path("properties").path(name);
    return own.isMissingNode() ? schema.path("additionalProperties") : own;
  }

  private static boolean allows(JsonNode choices, JsonNode earlier) {
    List<String> now = list(choices);
    return now.isEmpty()
        || (!earlier.isMissingNode()
            && list(earlier).stream()
                .allMatch(
                    each ->
                        now.contains(each) || (each.equals("integer") && now.contains("number"))));
  }

  private static List<String> list(JsonNode oneOrMany) {
    return oneOrMany.isTextual()
        ? List.of(oneOrMany.asText())
        : oneOrMany.valueStream().map(JsonNode::asText).toList();
  }
}
