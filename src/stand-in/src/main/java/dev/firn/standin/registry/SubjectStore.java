package dev.firn.standin.registry;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.standin.StoredFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.jspecify.annotations.Nullable;

/** The registry's schemas, kept in one file with its port. Compatibility is BACKWARD or NONE. */
final class SubjectStore {
  static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  private static final int FORMAT = 1;

  private final Path file;
  private final List<Version> versions;

  /** By subject; the empty name is for all. */
  private final Map<String, String> levels;

  private int port;

  record Reference(String name, String subject, int version) {}

  /** As in the API, Avro has no {@code schemaType}. */
  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  record Version(
      String subject,
      int version,
      int id,
      @Nullable String schemaType,
      String schema,
      @Nullable List<Reference> references) {
    String type() {
      return requireNonNullElse(schemaType, "AVRO");
    }

    List<Reference> referred() {
      return requireNonNullElse(references, List.of());
    }
  }

  /** What a client posts. With an id, the schema is imported under it. */
  record Posted(
      @Nullable String schema,
      @Nullable String schemaType,
      @Nullable List<Reference> references,
      @Nullable Integer id,
      @Nullable String compatibility) {}

  record Stored(int format, int port, List<Version> versions, Map<String, String> levels) {}

  SubjectStore(Path file) throws IOException {
    int format = Files.exists(file) ? JSON.readTree(file.toFile()).path("format").asInt() : 0;
    if (format > FORMAT) {
      throw StoredFormat.newer(file, format, FORMAT);
    }
    Stored stored =
        Files.exists(file)
            ? JSON.readValue(file.toFile(), Stored.class)
            : new Stored(FORMAT, 0, List.of(), Map.of());
    this.file = file;
    this.port = stored.port();
    this.levels = new TreeMap<>(stored.levels());
    this.versions = new ArrayList<>(stored.versions());
  }

  /** 0 until one is kept. */
  synchronized int port() {
    return port;
  }

  synchronized void keepPort(int port) throws IOException {
    this.port = port;
    save();
  }

  synchronized String level(String subject) {
    return levels.getOrDefault(subject, levels.getOrDefault("", "BACKWARD"));
  }

  synchronized String setLevel(String subject, @Nullable String level) throws IOException {
    if (level == null || !Set.of("BACKWARD", "NONE").contains(level)) {
      throw new RegistryError(
          42203, "Invalid compatibility level. The sandbox has BACKWARD and NONE");
    }
    levels.put(subject, level);
    save();
    return level;
  }

  synchronized List<String> names() {
    return versions.stream().map(Version::subject).distinct().sorted().toList();
  }

  synchronized Version byId(String id) {
    return versions.stream()
        .filter(each -> id.equals(Integer.toString(each.id())))
        .findFirst()
        .orElseThrow(() -> new RegistryError(40403, "Schema " + id + " not found"));
  }

  synchronized List<Version> of(String subject) {
    List<Version> found = history(subject);
    if (found.isEmpty()) {
      throw new RegistryError(40401, "Subject '" + subject + "' not found.");
    }
    return found;
  }

  synchronized Version version(String subject, String number) {
    List<Version> all = of(subject);
    String wanted = number.equals("latest") || number.equals("-1") ? "" + all.size() : number;
    return all.stream()
        .filter(each -> wanted.equals(Integer.toString(each.version())))
        .findFirst()
        .orElseThrow(() -> new RegistryError(40402, "Version " + number + " not found."));
  }

  synchronized Version lookUp(String subject, Posted posted) {
    return same(of(subject), draft(subject, posted))
        .orElseThrow(() -> new RegistryError(40403, "Schema not found"));
  }

  synchronized int register(String subject, Posted posted) throws IOException {
    Version draft = draft(subject, posted);
    List<Version> history = history(subject);
    Optional<Version> known = same(history, draft);
    if (known.isPresent()) {
      return known.get().id();
    }
    if (!history.isEmpty()
        && !level(subject).equals("NONE")
        && !reads(draft, history.get(history.size() - 1))) {
      throw new RegistryError(
          409, "Schema being registered is incompatible with an earlier schema for " + subject);
    }
    int id = idFor(draft, posted.id());
    versions.add(
        new Version(
            subject, history.size() + 1, id, draft.schemaType(), draft.schema(), draft.referred()));
    save();
    return id;
  }

  private int idFor(Version draft, @Nullable Integer wanted) {
    if (wanted == null || wanted < 0) {
      return same(versions, draft)
          .map(Version::id)
          .orElseGet(() -> versions.stream().mapToInt(Version::id).max().orElse(0) + 1);
    }
    List<Version> holders = versions.stream().filter(each -> each.id() == wanted).toList();
    if (!holders.isEmpty() && same(holders, draft).isEmpty()) {
      throw new RegistryError(
          42205, "Overwrite new schema with id " + wanted + " is not permitted.");
    }
    return wanted;
  }

  private Version draft(String subject, Posted posted) {
    String type = requireNonNullElse(posted.schemaType(), "AVRO");
    String text = requireNonNullElse(posted.schema(), "");
    try {
      if (text.isBlank()) {
        throw new IllegalArgumentException("it is empty");
      }
      String stored = type.equals("PROTOBUF") ? text : JSON.readTree(text).toString();
      Version draft =
          new Version(
              subject, 0, 0, type.equals("AVRO") ? null : type, stored, posted.references());
      switch (type) {
        case "AVRO" -> parse(draft);
        case "PROTOBUF" -> outline(draft);
        case "JSON" -> JsonSchemaRules.check(JSON.readTree(text), referred(draft).keySet());
        default -> throw new IllegalArgumentException("there is no schema type " + type);
      }
      return draft;
    } catch (IOException
        | AvroRuntimeException
        | IllegalArgumentException
        | IllegalStateException
        | RegistryError e) {
      throw new RegistryError(42201, "Invalid schema: " + e.getMessage());
    }
  }

  private Map<String, Version> referred(Version version) {
    Map<String, Version> referred = new HashMap<>();
    for (Reference each : version.referred()) {
      referred.put(each.name(), version(each.subject(), Integer.toString(each.version())));
    }
    return referred;
  }

  private ProtobufOutline outline(Version version) throws IOException {
    Map<String, ProtobufOutline> imports = new HashMap<>();
    for (Map.Entry<String, Version> each : referred(version).entrySet()) {
      imports.put(each.getKey(), outline(each.getValue()));
    }
    return new ProtobufOutline(version.schema(), imports);
  }

  private Schema parse(Version version) {
    return parse(version, new Schema.Parser(), new HashSet<>());
  }

  private Schema parse(Version version, Schema.Parser parser, Set<Integer> seen) {
    for (Reference reference : version.referred()) {
      Version referred = version(reference.subject(), Integer.toString(reference.version()));
      if (seen.add(referred.id())) {
        parse(referred, parser, seen);
      }
    }
    return parser.parse(version.schema());
  }

  private boolean reads(Version reader, Version writer) throws IOException {
    return reader.type().equals(writer.type())
        && switch (reader.type()) {
          case "PROTOBUF" -> outline(reader).reads(outline(writer));
          case "JSON" ->
              JsonSchemaRules.reads(JSON.readTree(reader.schema()), JSON.readTree(writer.schema()));
          default ->
              SchemaCompatibility.checkReaderWriterCompatibility(parse(reader), parse(writer))
                      .getType()
                  == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE;
        };
  }

  private List<Version> history(String subject) {
    return versions.stream().filter(each -> each.subject().equals(subject)).toList();
  }

  private static Optional<Version> same(List<Version> among, Version draft) {
    return among.stream()
        .filter(
            each ->
                each.type().equals(draft.type())
                    && each.schema().equals(draft.schema())
                    && each.referred().equals(draft.referred()))
        .findFirst();
  }

  private void save() throws IOException {
    Path draft = file.resolveSibling(file.getFileName() + ".new");
    Files.write(draft, JSON.writeValueAsBytes(new Stored(FORMAT, port, versions, levels)));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
