package dev.firn.standin.sql;

import static java.util.Map.entry;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the statements about staged files. */
final class FileParser {
  static final String FLAG = "TRUE|FALSE";
  static final Map<String, String> FORMAT =
      Map.of(
          "FILE_FORMAT.TYPE", "JSON|CSV",
          "FILE_FORMAT.COMPRESSION", "AUTO|GZIP|ZSTD|NONE",
          "FILE_FORMAT.FIELD_OPTIONALLY_ENCLOSED_BY", "\"",
          "FILE_FORMAT.ESCAPE_UNENCLOSED_FIELD", "NONE",
          "FILE_FORMAT.EMPTY_FIELD_AS_NULL", "TRUE",
          "FILE_FORMAT.BINARY_FORMAT", "HEX|BASE64|UTF8",
          "FILE_FORMAT.NULL_IF", "",
          "FILE_FORMAT.STRIP_OUTER_ARRAY", FLAG);
  private static final Map<String, String> COPY =
      Map.ofEntries(
          entry("FILES", ".*"),
          entry("PATTERN", ".*"),
          entry("PURGE", FLAG),
          entry("FORCE", FLAG),
          entry("ON_ERROR", "CONTINUE|SKIP_FILE|ABORT_STATEMENT"),
          entry("MATCH_BY_COLUMN_NAME", "CASE_SENSITIVE|CASE_INSENSITIVE|NONE"));
  private static final Map<String, String> PUT =
      Map.ofEntries(
          entry("AUTO_COMPRESS", FLAG),
          entry("OVERWRITE", FLAG),
          entry("PARALLEL", "[1-9]\\d?"),
          entry("SOURCE_COMPRESSION", "AUTO_DETECT|GZIP|ZSTD|NONE"));
  private static final Map<String, String> PATTERN = Map.of("PATTERN", ".*");
  private static final String SCHEME = "file://";
  private static final int MAX_FILES = 1_000;

  private final TokenCursor tokens;
  private final QueryParser queries;

  FileParser(TokenCursor tokens, QueryParser queries) {
    this.tokens = tokens;
    this.queries = queries;
  }

  SqlStatement statement() {
    String verb = tokens.next().value();
    return switch (verb) {
      case "COPY" -> copy();
      case "PUT" -> {
        String local = local();
        yield new SqlStatement.Transfer(
            true, StagePath.read(tokens), local, OptionParser.read(tokens, verb, PUT));
      }
      case "GET" ->
          new SqlStatement.Transfer(
              false, StagePath.read(tokens), local(), OptionParser.read(tokens, verb, PATTERN));
      default ->
          new SqlStatement.ListFiles(
              StagePath.read(tokens),
              OptionParser.read(tokens, verb, PATTERN).get("PATTERN"),
              verb.startsWith("R"));
    };
  }

  private String local() {
    tokens.require(tokens.peek().value().startsWith(SCHEME));
    return tokens.next().value().substring(SCHEME.length());
  }

  private SqlStatement.Copy copy() {
    if (!tokens.accept("INTO")) {
      throw tokens.unsupportedAfter("COPY");
    } else if (!tokens.atIdentifier()) {
      throw SqlError.unsupported("COPY INTO a location");
    }
    ObjectName table = tokens.name();
    List<String> columns = tokens.at("(") ? tokens.identifiers() : List.of();
    tokens.expect("FROM");
    boolean selects = tokens.accept("(", "SELECT");
    List<ParsedQuery.Item> items = selects ? tokens.list(queries::item) : List.of();
    if (selects) {
      items.forEach(item -> CopyTransformation.check(item.expr()));
      tokens.expect("FROM");
    }
    StagePath from = StagePath.read(tokens);
    ParsedQuery.Alias alias = selects ? queries.alias() : null;
    if (selects) {
      tokens.expect(")");
    }
    Map<String, String> forms = new HashMap<>(COPY);
    forms.putAll(FORMAT);
    SqlStatement.Copy copy =
        new SqlStatement.Copy(
            table, columns, items, alias, from, OptionParser.read(tokens, "COPY", forms));
    if (copy.matchesByName() && (selects || !columns.isEmpty())) {
      throw SqlError.invalid("match_by_column_name is not supported with copy transform.");
    } else if (selects && from.holder() == ObjectKind.TABLE) {
      throw SqlError.invalid("A COPY can select only from a named stage or a user's stage.");
    } else if (copy.files().size() > MAX_FILES) {
      throw SqlError.invalid("FILES takes 1,000 names at most.");
    }
    return copy;
  }
}
