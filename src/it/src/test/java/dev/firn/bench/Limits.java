package dev.firn.bench;

import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalDatabase;
import java.nio.file.Path;
import java.util.Map;

/** Times the readers that throw their rows away, which nothing built on them can outrun. */
final class Limits {
  static final String ENGINE = "bare Debezium engine (sample)";

  private Limits() {}

  static String readLabel(Dataset data) {
    return data.database().isPostgres() ? "COPY TO STDOUT" : "streamed SELECT";
  }

  static TimedWork read(SharedServers lab, Dataset data) throws Exception {
    LocalDatabase server = data.database().server();
    Map<String, String> options =
        Map.of(
            "url", "jdbc:" + server.url(data.database().name()).replace(server.user() + "@", ""),
            "user", server.user(),
            "password", server.password(),
            "table", data.table().name());
    return sample(lab, lab.folder("read"), BareRead.class, options, data.rows());
  }

  static TimedWork engine(SharedServers lab, Debezium debezium, long records) throws Exception {
    Path dir = lab.folder("engine");
    Map<String, String> options = debezium.options(dir, true);
    options.put("offset.storage.file.filename", Debezium.offsets(dir).toString());
    TimedWork span = sample(lab, dir, BareEngine.class, options, records);
    debezium.data().dropSlot(dir.getFileName().toString());
    return span;
  }

  private static TimedWork sample(
      SharedServers lab, Path dir, Class<?> main, Map<String, String> options, long records)
      throws Exception {
    Path file = Sandbox.writeSettings(dir.resolve("options.properties"), options);
    MappedCounter tally = new MappedCounter(file);
    try (ContenderProcess child =
        ContenderProcess.java(lab.log(dir.getFileName().toString()), main.getName(), file)) {
      return Stopwatch.sample(child, tally::get, records);
    }
  }
}
