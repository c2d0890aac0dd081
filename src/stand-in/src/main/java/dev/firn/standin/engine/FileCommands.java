package dev.firn.standin.engine;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StagePath;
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

  private final StageFiles stages;
  private final Catalog catalog;
  private final SessionContext context;

  FileCommands(AccountStore store, SessionContext context) {
    this.stages = store.stages();
    this.catalog = store.catalog();
    this.context = context;
  }

  /** The object whose stage it is. Only a table's owner may use the table's stage. */
  CatalogObject holder(StagePath place, String privilege) {
    Privileges access = context.access(catalog);
    if (place.holder() == ObjectKind.USER) {
      return catalog.get(ObjectKind.USER, ObjectName.of(context.user()));
    }
    return access.get(
        place.holder(),
        context.qualify(place.name(), 3),
        place.holder() == ObjectKind.TABLE ? Privileges.OWNERSHIP : privilege);
  }

  /** As results name it: only a named stage comes before the path. */
  static String shown(CatalogObject holder, String path) {
    return holder.kind() == ObjectKind.STAGE
        ? holder.name().last().toLowerCase(Locale.ROOT) + "/" + path
        : path;
  }

  List<StageFiles.StagedFile> matching(
      CatalogObject holder, StagePath place, @Nullable String pattern) {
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

  static List<CatalogColumn> columns(SqlStatement.ListFiles list) {
    return list.removes()
        ? List.of(
            CatalogColumn.of(1, "name", SqlType.TEXT), CatalogColumn.of(2, "result", SqlType.TEXT))
        : List.of(
            CatalogColumn.of(1, "name", SqlType.TEXT),
            CatalogColumn.of(2, "size", SqlType.COUNT),
            CatalogColumn.of(3, "md5", SqlType.TEXT),
            CatalogColumn.of(4, "last_modified", SqlType.TEXT));
  }

  List<CatalogColumn> list(SqlStatement.ListFiles list, StatementListener listener) {
    CatalogObject holder = holder(list.place(), list.removes() ? "WRITE" : "READ");
    for (StageFiles.StagedFile file : matching(holder, list.place(), list.pattern())) {
      String name = shown(holder, file.path());
      if (list.removes()) {
        stages.remove(file);
        listener.row(List.of(name, "removed"));
      } else {
        String modified = MODIFIED.format(file.modified());
        // Snowflake's is that of the encrypted file, so it too is no digest of what was sent.
        String md5 = DigestUtils.md5Hex(file.toString());
        listener.row(List.of(name, "" + file.size(), md5, modified));
      }
    }
    return columns(list);
  }

  /** Tells the driver what to copy where; it does the rest. */
  ObjectNode transfer(SqlStatement.Transfer transfer) {
    CatalogObject holder = holder(transfer.place(), transfer.uploads() ? "WRITE" : "READ");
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
              new StageFiles.Upload(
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
