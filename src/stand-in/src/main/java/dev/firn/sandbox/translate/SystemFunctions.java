package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Load;
import dev.firn.sandbox.catalog.Rewrite;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.time.Instant;
import java.util.Optional;

/** The functions whose names start with SYSTEM$. None needs a warehouse. */
final class SystemFunctions {
  private SystemFunctions() {}

  static void addTo(Functions f) {
    f.scalar("SYSTEM$PIPE_STATUS", 1, 1, SystemFunctions::pipeStatus);
    f.scalar("SYSTEM$STREAM_HAS_DATA", 1, 1, SystemFunctions::hasData);
  }

  static Optional<Entry> source(Translation translation, Entry stream) {
    return translation.account().find(Long.parseLong(stream.property("ON")));
  }

  static void requireReadable(Translation translation, Entry stream) {
    if (source(translation, stream).isEmpty()) {
      throw SqlError.compilation(
          2003, "42S02", "Base table of stream '" + stream.name() + "' was dropped or replaced.");
    } else if (!translation
        .tables()
        .notes(stream, Rewrite.TOPIC, Instant.EPOCH, Rewrite.class)
        .isEmpty()) {
      throw SqlError.unsupported("updates and deletes in a stream that is not APPEND_ONLY");
    }
  }

  private static Term hasData(Arguments call) {
    Entry stream = named(call, ObjectKind.STREAM, "SELECT");
    if (stream.kind() != ObjectKind.STREAM) {
      throw SqlError.missing("Stream", stream.name());
    }
    requireReadable(call.translation(), stream);
    return new Term(
        String.valueOf(call.translation().tables().committedRowCount(stream) > 0), Type.BOOLEAN);
  }

  private static Term pipeStatus(Arguments call) {
    Entry pipe = named(call, ObjectKind.PIPE, "MONITOR");
    return Term.text(
        "{\"executionState\":\"%s\",\"pendingFileCount\":%s}"
            .formatted(
                pipe.flag("PIPE_EXECUTION_PAUSED") ? "PAUSED" : "RUNNING",
                call.translation()
                    .tables()
                    .notes(pipe, Load.QUEUED, Instant.EPOCH, Load.class)
                    .size()));
  }

  private static Entry named(Arguments call, ObjectKind kind, String privilege) {
    Context session = call.translation().session();
    return call.translation()
        .access(session)
        .get(kind, session.qualify(Name.parse(call.constant(0)), 3), privilege);
  }
}
