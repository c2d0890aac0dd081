package dev.firn.formats;

import static dev.firn.status.PipelineStage.APPLY;
import static dev.firn.status.PipelineStage.CAPTURE;
import static dev.firn.status.PipelineStage.LOAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.firn.buffer.CaptureWriter;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.TableSchema;
import dev.firn.config.Settings;
import dev.firn.testing.Rig;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What each release has stored opens in this one. A failure calls for a migration, not a new
 * sample.
 */
class StoredFormatsIT {

  private static final String SAMPLES = "dev.firn.formats.Sample#all";

  @TempDir Path dir;

  @ParameterizedTest
  @MethodSource(SAMPLES)
  void aPipelineThatWasStoppedMidwayCarriesOn(Sample sample) throws Exception {
    try (Restored pipeline = new Restored(sample, dir)) {
      assertApplyStateIsKept(pipeline);
      String log = pipeline.log("SHOP_PUBLIC_THINGS");
      String comment = pipeline.comment(log);
      List<String> landed = pipeline.sql("SELECT SEQ FROM " + log + " ORDER BY 1");
      pipeline.sql("COMMENT ON TABLE " + log + " IS 'Firn change log, format 99'");

      PipelineRunner databases = pipeline.start("databases", LOAD, APPLY);
      pipeline.start("task", LOAD, APPLY);
      pipeline.start("dynamic", LOAD, APPLY);
      assertThat(databases.refusal())
          .succeedsWithin(Rig.PATIENCE)
          .satisfies(refusal -> assertThat(refusal).hasMessageContaining("is in format 99"));
      pipeline.awaitRefusalToLoad("shop", "THINGS");
      assertThat(pipeline.sql("SELECT SEQ FROM " + log + " ORDER BY 1")).isEqualTo(landed);
      pipeline.sql("COMMENT ON TABLE " + log + " IS '" + comment + "'");

      pipeline.start("topics", CAPTURE, LOAD, APPLY);
      assertThat(pipeline.letters("memos")).hasSize(1);
      pipeline.succeed("topics", "dead-letters", "replay", "web-" + sample.name() + ".memos");
      for (String expected :
          Files.readString(sample.dir().resolve("expected.txt")).split("\n\n", -1)) {
        List<String> lines = expected.lines().toList();
        Rig.eventually(
            () ->
                assertThat(pipeline.sql(lines.get(0)))
                    .as(lines.get(0))
                    .isEqualTo(lines.subList(1, lines.size())));
      }
      Rig.eventually(() -> assertThat(pipeline.letters("memos")).isEmpty());
      assertThat(pipeline.letters("erp")).hasSize(1);

      ProducerRecord<byte[], byte[]> newer =
          new ProducerRecord<>(sample.name() + ".shop.public.orders", "unheard of".getBytes(UTF_8));
      newer.headers().add("firn.format", "99".getBytes(UTF_8));
      pipeline.send(newer);
      pipeline.awaitRefusalToLoad("shop", newer.topic());
      assertThat(pipeline.letters("shop")).hasSize(1);
    }
  }

  private static void assertApplyStateIsKept(Restored pipeline) throws Exception {
    for (String row :
        pipeline.sql("SELECT TABLE_KEY, DETAIL FROM " + pipeline.own("APPLY_STATE"))) {
      String[] parts = row.split("\\|", 2);
      String type = parts[0].startsWith("*") ? "GroupRow" : "TableRow";
      assertKept(parts[0], parts[1], Class.forName("dev.firn.apply.state.ApplyStateStore$" + type));
    }
  }

  /** Readers pass over a field that they do not know, so a renamed one need not show in any row. */
  @ParameterizedTest
  @MethodSource(SAMPLES)
  void everyStoredFieldIsStillRead(Sample sample) throws Exception {
    Map<String, Class<?>> types = sections();
    types.putAll(
        Map.of(
            "position", CapturePosition.class,
            "table", StoredTable.class,
            "schema", TableSchema.class,
            "note", String.class));
    for (TopicFile topic : sample.topics()) {
      for (TopicFile.Line line :
          topic.head().compacted() ? topic.records() : List.<TopicFile.Line>of()) {
        String place = topic.head().topic() + " " + line.key();
        if (topic.head().topic().endsWith("-dead-letters")) {
          String header = line.headers().get(line.headers().size() - 1);
          assertKept(place, header.replaceFirst("^firn.dead-letter=", ""), DeadLetter.class);
        } else {
          String kind = line.key().split("[/@]", 2)[0];
          assertThat(types).containsKey(kind);
          assertKept(place, line.text(), types.get(kind));
        }
      }
    }
    for (Map.Entry<String, String> note : sample.notes("erp").entrySet()) {
      String type = note.getKey().startsWith("topic/") ? "TopicOffset" : "InferredTable";
      assertKept(note.getKey(), note.getValue(), Class.forName("dev.firn.debeziumtopic." + type));
    }
  }

  private static void assertKept(String place, String stored, Class<?> type) throws IOException {
    Object read = RecordFormat.read(stored.getBytes(UTF_8), type);
    Sample.assertKept(place, stored, RecordFormat.JSON.writeValueAsString(read));
  }

  /** The type of each kind of entry in a control topic, which the class that uses it declares. */
  private static Map<String, Class<?>> sections() throws Exception {
    String place = ControlEntry.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    Map<String, Class<?>> sections = new HashMap<>();
    ClassFileImporter core =
        new ClassFileImporter().withImportOption(location -> location.contains(place));
    for (JavaClass type : core.importPackages("dev.firn")) {
      if (type.getMembers().stream()
          .anyMatch(
              member -> member.getDescriptor().endsWith(ControlEntry.class.descriptorString()))) {
        declaredBy(type.reflect()).forEach(each -> sections.put(each.name(), each.type()));
      }
    }
    return sections;
  }

  /** As constants, or by a method that takes the destination. */
  private static List<ControlEntry<?>> declaredBy(Class<?> type)
      throws ReflectiveOperationException {
    List<ControlEntry<?>> sections = new ArrayList<>();
    for (Field field : type.getDeclaredFields()) {
      if (field.getType() == ControlEntry.class && Modifier.isStatic(field.getModifiers())) {
        field.setAccessible(true);
        sections.add((ControlEntry<?>) field.get(null));
      }
    }
    for (Method method : type.getDeclaredMethods()) {
      if (method.getReturnType() == ControlEntry.class
          && List.of(method.getParameterTypes()).equals(List.of(Optional.class))) {
        method.setAccessible(true);
        sections.add((ControlEntry<?>) method.invoke(null, Optional.empty()));
      }
    }
    return sections;
  }

  @ParameterizedTest
  @MethodSource(SAMPLES)
  void theDataDirectoryHasEveryRecordAndTakesMore(Sample sample) throws Exception {
    unzip(sample.dir().resolve("data.zip"));
    Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path ports = dir.resolve("kafka/broker.properties");
    try (ServerSocket first = Restored.socket();
        ServerSocket second = Restored.socket()) {
      Files.writeString(
          ports,
          Files.readString(ports)
              .replaceFirst("\nport=\\d+", "\nport=" + first.getLocalPort())
              .replaceFirst("-port=\\d+", "-port=" + second.getLocalPort()));
    }
    Map<String, String> settings = Map.of("name", sample.name(), "data.dir", dir.toString());
    try (Pipeline pipeline = new Pipeline(Settings.of(settings))) {
      assertThat(TopicFile.fetchAll(pipeline.cluster().consumerConfig(Map.of())))
          .containsExactlyInAnyOrderElementsOf(sample.topics());
      assertThat(List.of(dir, dir.resolve("kafka")))
          .allSatisfy(
              closed ->
                  assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(closed)))
                      .isEqualTo("rwx------"));
      assertThat(dir.resolve("kafka/password")).isNotEmptyFile();

      SourceBuffer shop = pipeline.buffer("shop");
      CapturePosition position = shop.state().position().orElseThrow();
      try (CaptureWriter writer = shop.takeOver()) {
        writer.begin();
        writer.commit(
            new CaptureStateUpdate(position, List.of(), List.of(), Map.of("more", "yes")));
      }
      Rig.eventually(
          () ->
              assertThat(shop.state().stored().sourceState())
                  .containsAllEntriesOf(sample.notes("shop"))
                  .containsKey("more"));
    }
  }

  private void unzip(Path archive) throws IOException {
    try (ZipInputStream in = new ZipInputStream(Files.newInputStream(archive))) {
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        Path file = dir.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(in, file);
      }
    }
  }
}
