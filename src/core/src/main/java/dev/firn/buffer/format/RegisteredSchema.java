package dev.firn.buffer.format;

import java.util.List;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/**
 * A schema as its registry gives it.
 *
 * @param type AVRO, PROTOBUF or JSON
 * @param references all that it refers to, also indirectly, each after those that it needs
 */
public record RegisteredSchema(int id, String type, String text, List<Reference> references) {

  /** Its name is as an import or a {@code $ref} spells it. */
  public record Reference(String name, String text) {}

  public Schema avro() {
    Schema.Parser parser =
        new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
    try {
      references.stream().map(Reference::text).distinct().forEach(parser::parse);
      return parser.parse(text);
    } catch (AvroRuntimeException e) {
      throw invalid("Avro", e);
    }
  }

  /** For a record whose schema cannot be parsed. */
  public UnreadableException invalid(String language, Exception cause) {
    return new UnreadableException(
        "its schema %d cannot be read as %s: %s".formatted(id, language, cause.getMessage()));
  }
}
