package dev.firn.standin.translate.function;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.StreamRewrite;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import java.time.Instant;

/** The functions whose names start with SYSTEM$. None needs a warehouse. */
public final class SystemFunctions {
  private SystemFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("SYSTEM$PIPE_STATUS", 1, 1, SystemFunctions::pipeStatus);
    f.scalar("SYSTEM$STREAM_HAS_DATA", 1, 1, SystemFunctions::hasData);
  }

  public static void requireReadable(Translation translation, CatalogObject stream) {
    if (translation.account().sourceOf(stream).isEmpty()) {
      throw SqlError.compilation(
          2003, "42S02", "Base table of stream '" + stream.name() + "' was dropped or replaced.");
    } else if (!translation
        .tables()
        .metadata(stream, StreamRewrite.TOPIC, Instant.EPOCH)
        .isEmpty()) {
      throw SqlError.unsupported("updates and deletes in a stream that is not APPEND_ONLY");
    }
  }

  private static TypedSql hasData(FunctionCall call) {
    CatalogObject stream = named(call, ObjectKind.STREAM, "SELECT");
    if (stream.kind() != ObjectKind.STREAM) {
      throw SqlError.missing("Stream", stream.name());
    }
    requireReadable(call.translation(), stream);
    return new TypedSql(
        String.valueOf(call.translation().tables().committedRowCount(stream) > 0), SqlType.BOOLEAN);
  }

  private static TypedSql pipeStatus(FunctionCall call) {
    CatalogObject pipe = named(call, ObjectKind.PIPE, "MONITOR");
    String state = pipe.flag("PIPE_EXECUTION_PAUSED") ? "PAUSED" : "RUNNING";
    int pending = call.translation().tables().metadata(pipe, FileLoad.QUEUED, Instant.EPOCH).size();
    return TypedSql.text(
        "{\"executionState\":\"%s\",\"pendingFileCount\":%s}".formatted(state, pending));
  }

  private static CatalogObject named(FunctionCall call, ObjectKind kind, String privilege) {
    ObjectName name = call.translation().session().qualify(ObjectName.parse(call.constant(0)), 3);
    return call.translation().access().get(kind, name, privilege);
  }
}
