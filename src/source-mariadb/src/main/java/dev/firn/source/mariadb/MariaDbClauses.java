package dev.firn.source.mariadb;

import static dev.firn.source.mariadb.MariaDbDdl.WORD;
import static dev.firn.source.mysql.connection.MySqlSqlText.QUOTED;

import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Rewords the clauses of one masked CREATE TABLE or ALTER TABLE. */
final class MariaDbClauses {

  private static final String NOTHING = "FORCE";
  private static final String NO_COLUMN =
      "(?!(?:CONSTRAINT|PRIMARY|UNIQUE|FOREIGN|KEY|INDEX|FULLTEXT|SPATIAL|CHECK|LIKE|PARTITION)\\b|VECTOR\\s*(?:INDEX\\b|KEY\\b|\\())";
  private static final String BRACKETS = "\\((?:[^()]++|\\((?:[^()]++|\\([^()]*+\\))*+\\))*+\\)";

  private static final Pattern DEFINITION =
      Rewording.pattern(NO_COLUMN + "(" + WORD + ")\\s*(\\w+)(.*)");
  private static final Pattern COLUMN_CLAUSE =
      Rewording.pattern(
          "(ADD|DROP|MODIFY|CHANGE|ALTER|RENAME(?= COLUMN\\b))\\b\\s*+(?:COLUMN\\b\\s*+)?+(IF(?: NOT)? EXISTS\\b\\s*+)?+"
              + NO_COLUMN
              + "("
              + WORD
              + ")(.*)");
  private static final Pattern ADD_SEVERAL =
      Rewording.pattern("ADD\\b\\s*(?:COLUMN\\b\\s*)?(IF NOT EXISTS\\s*)?\\((.*)\\)");
  private static final Pattern CHECK =
      Rewording.pattern(
          "\\bCHECK\\s*\\((?:\\s*JSON_VALID\\s*\\(\\s*(" + WORD + ")\\s*\\)\\s*\\))?");
  private static final Pattern REFERENCE =
      Rewording.pattern(
          "(\\bCONSTRAINT\\b\\s*"
              + WORD
              + "?\\s*)?(?<![\\w$])(REFERENCES\\b.*?)((?: FIRST| AFTER\\b\\s*"
              + WORD
              + ")?)$");

  private static final Rewording ENGINE_OPTIONS =
      new Rewording(
          "(?:\\b(?:PAGE_CHECKSUM|TRANSACTIONAL|PAGE_COMPRESS\\w+|ENCRYPTED|ENCRYPTION_KEY_ID)|"
              + QUOTED
              + ")\\s*=\\s*"
              + WORD,
          "");

  private static final List<Rewording> OTHER_CLAUSES =
      List.of(
          ENGINE_OPTIONS,
          new Rewording("^ALTER (?:INDEX|KEY)\\b.*|^ADD VECTOR\\b.*|^\\s*$", NOTHING),
          new Rewording("(?<!ADD\\sPARTITION) IF(?: NOT)? EXISTS\\b", ""),
          new Rewording("(\\).*?)(?: NOT)? IGNORED\\b", "$1"),
          // The index's name becomes the constraint's.
          new Rewording(
              "^(ADD )?(?:CONSTRAINT )?FOREIGN KEY\\b\\s*(" + WORD + ")",
              "$1CONSTRAINT $2 FOREIGN KEY"));

  private static final List<Rewording> ATTRIBUTES =
      List.of(
          new Rewording("(?<!AFTER)\\sCOMPRESSED\\b(?:\\s*=\\s*\\w+)?", " "),
          new Rewording("(?<=\\))\\s*PERSISTENT\\b", " STORED"));

  /** Up to its brackets, a default that is a call or a sequence's value. */
  private static final Pattern COMPUTED_DEFAULT =
      Rewording.pattern(
          "\\bDEFAULT (?:(CURRENT_TIMESTAMP|LOCALTIMESTAMP|LOCALTIME|NOW)\\b\\s*(\\(\\s*\\d?\\s*\\))?|(?:NEXT|PREVIOUS) VALUE FOR\\s*"
              + WORD
              + "(?:\\."
              + WORD
              + ")?|(?:CURRENT|UTC)_\\w+(?:\\s*"
              + BRACKETS
              + ")?|[a-z]\\w*\\s*"
              + BRACKETS
              + ")");

  private final MySqlSqlText.Masked masked;
  private final @Nullable MySqlTable table;
  private final Map<String, MySqlDataType> types = new HashMap<>();
  private final Set<String> touched = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  /**
   * @param table as it was before the statement
   */
  MariaDbClauses(MySqlSqlText.Masked masked, @Nullable MySqlTable table) {
    this.masked = masked;
    this.table = table;
  }

  /** Of the columns whose type MySQL lacks. */
  Map<String, MySqlDataType> types() {
    return types;
  }

  /** Takes what follows the bracket after a new table's name. */
  String elements(String text) {
    List<String> elements = split(text);
    String options = elements.remove(elements.size() - 1);
    return elements.stream()
            .map(
                element ->
                    DEFINITION.matcher(element).matches()
                        ? column(element, "")
                        : Rewording.apply(OTHER_CLAUSES, element))
            .filter(element -> !element.matches("(?is)VECTOR\\b.*"))
            .collect(Collectors.joining(", "))
        + ") "
        + ENGINE_OPTIONS.apply(options);
  }

  /** Takes what follows the name of a table that is altered. */
  String alterations(String text) {
    List<String> clauses = split(text + ")");
    return clauses.subList(0, clauses.size() - 1).stream()
        .map(this::alteration)
        .collect(Collectors.joining(", "));
  }

  private String alteration(String clause) {
    Matcher several = ADD_SEVERAL.matcher(clause);
    Matcher parts = COLUMN_CLAUSE.matcher(clause);
    if (several.matches()) {
      String add = "ADD " + Objects.toString(several.group(1), "");
      List<String> elements = split(several.group(2) + ")");
      return elements.subList(0, elements.size() - 1).stream()
          .map(element -> alteration(add + element))
          .collect(Collectors.joining(", "));
    } else if (!parts.matches()) {
      return Rewording.apply(OTHER_CLAUSES, clause);
    }
    String verb = parts.group(1).toUpperCase(Locale.ROOT);
    String name = parts.group(3);
    boolean recurs = !touched.add(plain(name));
    if (parts.group(2) != null) {
      if (recurs || table == null) {
        throw new IllegalArgumentException("a condition that other clauses may bear on");
      } else if (table.column(plain(name)).isPresent() == verb.equals("ADD")) {
        return NOTHING;
      }
    }
    String rest = parts.group(4);
    return verb
        + " COLUMN "
        + switch (verb) {
          case "ADD", "MODIFY" -> column(name + " " + rest, "ADD ");
          case "CHANGE" -> quoted(name) + " " + column(rest.strip(), "ADD ");
          case "ALTER" ->
              quoted(name) + " " + COMPUTED_DEFAULT.matcher(rest).replaceAll("DEFAULT (0)");
          default -> quoted(name) + " " + rest;
        };
  }

  /**
   * Unlike MySQL, MariaDB makes a foreign key of a column's own REFERENCES.
   *
   * @param add what begins the clause for such a key
   */
  private String column(String definition, String add) {
    Matcher parts = DEFINITION.matcher(definition);
    if (!parts.matches()) {
      throw new IllegalArgumentException("no definition of a column");
    }
    String name = quoted(parts.group(1));
    String type = parts.group(2).toUpperCase(Locale.ROOT);
    String attributes = withPlainDefault(type, Rewording.apply(ATTRIBUTES, parts.group(3)));
    Matcher reference = REFERENCE.matcher(attributes);
    if (reference.find()) {
      attributes =
          "%s %s, %s%sFOREIGN KEY (%s) %s"
              .formatted(
                  attributes.substring(0, reference.start()),
                  reference.group(3),
                  add,
                  Objects.toString(reference.group(1), ""),
                  name,
                  reference.group(2));
    }
    return name + " " + type(plain(parts.group(1)), type, attributes) + attributes;
  }

  /** JSON is a LONGTEXT with a check, which a check of its own replaces. */
  private String type(String column, String type, String attributes) {
    Matcher check = CHECK.matcher(attributes);
    boolean checked = check.find();
    boolean json =
        checked
            ? check.group(1) != null && plain(check.group(1)).equalsIgnoreCase(column)
            : type.equals("JSON");
    if (json && type.matches("JSON|LONGTEXT")) {
      types.put(column, MySqlDataType.JSON_TEXT);
    } else if (type.matches("UUID|INET[46]")) {
      types.put(column, MySqlDataType.named(type));
      return "BLOB";
    }
    return type.equals("JSON") ? "LONGTEXT CHARACTER SET utf8mb4" : type;
  }

  /** MySQL has such defaults only in brackets, but for the time with the column's own digits. */
  private static String withPlainDefault(String type, String attributes) {
    Matcher computed = COMPUTED_DEFAULT.matcher(attributes);
    if (!computed.find()) {
      return attributes;
    }
    String digits = Objects.toString(computed.group(2), "").replaceAll("\\D", "");
    boolean asInMySql =
        computed.group(1) != null
            && type.matches("DATETIME|TIMESTAMP")
            && (digits.isEmpty() || attributes.strip().startsWith("(" + digits + ")"));
    return asInMySql ? attributes : computed.replaceFirst("DEFAULT (0) ");
  }

  /** MySQL reserves words that MariaDB does not. */
  private static String quoted(String word) {
    return word.matches(QUOTED) ? word : "`" + word + "`";
  }

  private String plain(String word) {
    return MySqlSqlText.unquote(masked.unmask(word));
  }

  /** The parts between commas up to the bracket that closes them, and last what follows that. */
  private static List<String> split(String text) {
    List<String> parts = new ArrayList<>();
    int start = 0;
    int depth = 0;
    for (int at = 0; at < text.length() && depth >= 0; at++) {
      char next = text.charAt(at);
      depth += next == '(' ? 1 : 0;
      depth -= next == ')' ? 1 : 0;
      if (depth < 0 || (depth == 0 && next == ',')) {
        parts.add(text.substring(start, at).strip());
        start = at + 1;
      }
    }
    parts.add(text.substring(start));
    return parts;
  }
}
