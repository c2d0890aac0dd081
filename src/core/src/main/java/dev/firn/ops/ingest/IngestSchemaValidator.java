package dev.firn.ops.ingest;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.AbsoluteIri;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.PathType;
import com.networknt.schema.SchemaId;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaValidatorsConfig;
import com.networknt.schema.SpecVersion;
import com.networknt.schema.ValidationMessage;
import com.networknt.schema.resource.InputStreamSource;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.properties.SettingsException;
import dev.firn.ops.ingest.Rejection.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** A block's JSON Schema. Camel's validator would fetch a remote {@code $ref}. */
final class IngestSchemaValidator {
  private static final SchemaValidatorsConfig CONFIG =
      SchemaValidatorsConfig.builder()
          .pathType(PathType.JSON_PATH)
          .formatAssertionsEnabled(true)
          .locale(Locale.ENGLISH)
          .build();

  private final JsonSchema schema;

  IngestSchemaValidator(Path file, String setting) {
    JsonSchemaFactory factory =
        JsonSchemaFactory.getInstance(
            SpecVersion.VersionFlag.V202012,
            builder ->
                builder.schemaLoaders(loaders -> loaders.add(IngestSchemaValidator::onlyLocal)));
    try {
      JsonNode json =
          RecordFormat.JSON
              .reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
              .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .readTree(Files.readAllBytes(file));
      SchemaLocation draft = SchemaLocation.of(json.path("$schema").asText(SchemaId.V202012));
      for (ValidationMessage mistake : factory.getSchema(draft).validate(json)) {
        throw new IllegalArgumentException(mistake.getMessage());
      }
      schema = factory.getSchema(SchemaLocation.of(file.toUri().toString()), json, CONFIG);
      schema.initializeValidators();
    } catch (NoSuchFileException e) {
      throw new SettingsException(
          "%s names %s, which does not exist. Give the path of a JSON Schema file."
              .formatted(setting, file.toAbsolutePath()));
    } catch (IOException | RuntimeException e) {
      Throwable cause = ExceptionUtils.getRootCause(e);
      throw new SettingsException(
          "%s: %s is no usable JSON Schema: %s".formatted(setting, file, cause.getMessage()));
    }
  }

  /** Null leaves the drafts' own schemas and local files to the library's loaders. */
  private static @Nullable InputStreamSource onlyLocal(AbsoluteIri iri) {
    if (iri.toString().matches("classpath:draft.*|file:(///|/)[^/].*")) {
      return null;
    }
    throw new IllegalArgumentException(
        "it refers to %s, and Firn fetches no schema. Save a copy beside the file and refer to it by its file name, with no $id that is a web address."
            .formatted(iri));
  }

  Stream<Problem> problems(IngestRecord record) {
    try {
      return schema.validate(record.json()).stream()
          .map(found -> new Problem(record.index(), field(found), found.getError()));
    } catch (StackOverflowError e) {
      // The validator recurses for each level, and Java's patterns for each repetition of a group.
      return Stream.of(
          new Problem(
              record.index(),
              "",
              "is nested too deeply, or has too long a text, to be checked against the schema"));
    }
  }

  /** A field that is missing or not allowed is reported at its parent. */
  private static String field(ValidationMessage found) {
    var location = found.getInstanceLocation();
    return (found.getProperty() == null ? location : location.append(found.getProperty()))
        .toString()
        .replaceFirst("^\\$\\.?", "");
  }
}
