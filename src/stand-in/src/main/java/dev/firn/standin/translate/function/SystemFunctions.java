package dev.firn.standin.translate.function;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoadRecord;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.StreamRewriteMarker;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.TranslationContext;
import dev.firn.standin.translate.TypedExpression;
import java.time.Instant;
import java.util.Optional;

/** The functions whose names start with SYSTEM$. None needs a warehouse. */
public final class SystemFunctions {
  private SystemFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("SYSTEM$PIPE_STATUS", 1, 1, SystemFunctions::pipeStatus);
    f.scalar("SYSTEM$STREAM_HAS_DATA", 1, 1, SystemFunctions::hasData);
  }

  public static Optional<CatalogObject> source(
      TranslationContext translation, CatalogObject stream) {
    return translation.account().find(Long.parseLong(stream.property("ON")));
  }

  public static void requireReadable(TranslationContext translation, CatalogObject stream) {
    if (source(translation, stream).isEmpty()) {
      throw SqlError.compilation(
          2003, "42S02", "Base table of stream '" + stream.name() + "' was dropped or replaced.");
    } else if (!translation
        .tables()
        .metadata(stream, StreamRewriteMarker.TOPIC, Instant.EPOCH, StreamRewriteMarker.class)
        .isEmpty()) {
      throw SqlError.unsupported("updates and deletes in a stream that is not APPEND_ONLY");
    }
  }

  private static TypedExpression hasData(FunctionArguments call) {
    CatalogObject stream = named(call, ObjectKind.STREAM, "SELECT");
    if (stream.kind() != ObjectKind.STREAM) {
      throw SqlError.missing("Stream", stream.name());
    }
    requireReadable(call.translation(), stream);
    return new TypedExpression(
        String.valueOf(call.translation().tables().committedRowCount(stream) > 0), SqlType.BOOLEAN);
  }

  private static TypedExpression pipeStatus(FunctionArguments call) {
    CatalogObject pipe = named(call, ObjectKind.PIPE, "MONITOR");
    return TypedExpression.text(
        "{\"executionState\":\"%s\",\"pendingFileCount\":%s}"
            .formatted(
                pipe.flag("PIPE_EXECUTION_PAUSED") ? "PAUSED" : "RUNNING",
                call.translation()
                    .tables()
                    .metadata(pipe, FileLoadRecord.QUEUED, Instant.EPOCH, FileLoadRecord.class)
                    .size()));
  }

  private static CatalogObject named(FunctionArguments call, ObjectKind kind, String privilege) {
    SessionContext session = call.translation().session();
    return call.translation()
        .access(session)
        .get(kind, session.qualify(ObjectName.parse(call.constant(0)), 3), privilege);
  }
}
