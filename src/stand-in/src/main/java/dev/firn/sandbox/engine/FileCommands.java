package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.StagePath;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import java.io.File;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** Carries out PUT, GET, LIST and REMOVE. */
final class FileCommands {
  private static final DateTimeFormatter MODIFIED =
      DateTimeFormatter.RFC_1123_DATE_TIME.withZone(ZoneOffset.UTC);

  private final Stages stages;
  private final Catalog catalog;
  private final Context context;

  FileCommands(Store store, Context context) {
    this.stages = store.stages();
    this.catalog = store.catalog();
    this.context = context;
  }

  /** The object whose stage it is. Only a table's owner may use the table's stage. */
  Entry holder(StagePath place, String privilege) {
    Access access = new Access(catalog, context.role());
    if (place.holder() == ObjectKind.USER) {
      return catalog.get(ObjectKind.USER, Name.of(context.user()));
    }
    return access.get(
        place.holder(),
        context.qualify(place.name(), 3),
        place.holder() == ObjectKind.TABLE ? Access.OWNERSHIP : privilege);
  }

  /** As results name it: only a named stage comes before the path. */
  static String shown(Entry holder, String path) {
    return holder.kind() == ObjectKind.STAGE
        ? holder.name().last().toLowerCase(Locale.ROOT) + "/" + path
        : path;
  }

  List<Stages.StagedFile> matching(Entry holder, StagePath place, @Nullable String pattern) {
    try {
      Predicate<String> wanted =
          Pattern.compile(requireNonNullElse(pattern, "(?s).*")).asMatchPredicate();
      return stages.list(holder, place.prefix()).stream()
          .filter(file -> wanted.test(shown(holder, file.path())))
          .toList();
    } catch (PatternSyntaxException e) {
      throw new SqlError(100048, "2201B", "Invalid regular expression: '" + pattern + "'");
    }
  }

  static List<Column> columns(Statement.ListFiles list) {
    return list.removes()
        ? List.of(Column.of(1, "name", Type.TEXT), Column.of(2, "result", Type.TEXT))
        : List.of(
            Column.of(1, "name", Type.TEXT),
            Column.of(2, "size", Type.COUNT),
            Column.of(3, "md5", Type.TEXT),
            Column.of(4, "last_modified", Type.TEXT));
  }

  List<Column> list(Statement.ListFiles list, Output output) {
    Entry holder = holder(list.place(), list.removes() ? "WRITE" : "READ");
    for (Stages.StagedFile file : matching(holder, list.place(), list.pattern())) {
      String name = shown(holder, file.path());
      if (list.removes()) {
        stages.remove(file);
        output.row(List.of(name, "removed"));
      } else {
        Stages.content(file)
            .ifPresent(
                content ->
                    output.row(
                        List.of(
                            name,
                            String.valueOf(file.size()),
                            DigestUtils.md5Hex(content),
                            MODIFIED.format(file.modified()))));
      }
    }
    return columns(list);
  }

  /** Tells the driver what to copy where; it does the rest. */
  ObjectNode transfer(Statement.Transfer transfer) {
    Entry holder = holder(transfer.place(), transfer.uploads() ? "WRITE" : "READ");
    Map<String, String> options = transfer.options();
    ObjectNode data =
        JsonNodeFactory.instance
            .objectNode()
            .put("command", transfer.uploads() ? "UPLOAD" : "DOWNLOAD")
            .put("parallel", 1);
    ArrayNode sources = data.putArray("src_locations");
    Path location = stages.folder(holder);
    if (transfer.uploads()) {
      if (transfer.local().matches(".*[*?].*")) {
        throw SqlError.unsupported("PUT with wildcards");
      }
      File local = new File(transfer.local());
      boolean compresses = !"FALSE".equals(options.get("AUTO_COMPRESS"));
      location =
          stages.expect(
              new Stages.Upload(
                  holder.id(),
                  transfer.place().prefix(),
                  local.isFile() ? local.length() : -1,
                  compresses,
                  "TRUE".equals(options.get("OVERWRITE"))));
      sources.add(transfer.local());
      data.put("autoCompress", compresses)
          .put("overwrite", true)
          .put(
              "sourceCompression",
              options.getOrDefault("SOURCE_COMPRESSION", "AUTO_DETECT").toLowerCase(Locale.ROOT));
    } else {
      matching(holder, transfer.place(), options.get("PATTERN"))
          .forEach(file -> sources.add(file.path()));
      data.put("localLocation", transfer.local());
    }
    data.putObject("stageInfo")
        .put("locationType", "LOCAL_FS")
        .put("location", location + "/")
        .putObject("creds");
    return data;
  }
}
