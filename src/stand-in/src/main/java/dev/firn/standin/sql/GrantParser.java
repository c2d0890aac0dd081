package dev.firn.standin.sql;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Reads GRANT, REVOKE and SHOW GRANTS. */
final class GrantParser {
  private final TokenCursor tokens;
  private final DdlParser definitions;

  GrantParser(TokenCursor tokens, QueryParser queries) {
    this.tokens = tokens;
    this.definitions = new DdlParser(tokens, queries);
  }

  SqlStatement grant() {
    boolean revokes = tokens.next().is("REVOKE");
    if (tokens.accept("ROLE")) {
      return to(
          revokes,
          List.of("USAGE"),
          new SqlStatement.Granted(
              ObjectKind.ROLE, ObjectName.of(tokens.identifier()), null, false),
          true);
    }
    List<String> privileges = tokens.list(this::privilege);
    tokens.expect("ON");
    if (!tokens.at("ALL") && !tokens.at("FUTURE")) {
      return to(revokes, privileges, object(), false);
    }
    boolean future = tokens.next().is("FUTURE");
    ObjectKind each =
        Stream.of(ObjectKind.values())
            .filter(kind -> kind.depth() > 1 && tokens.accept((kind.name() + "S").split("_", -1)))
            .findFirst()
            .orElseThrow(() -> tokens.unsupportedAfter("GRANT ... ON ALL or FUTURE"));
    tokens.expect("IN");
    tokens.require(tokens.at("SCHEMA") || tokens.at("DATABASE"));
    return to(
        revokes,
        privileges,
        new SqlStatement.Granted(definitions.kind("GRANT"), tokens.name(), each, future),
        false);
  }

  SqlStatement show() {
    if (!tokens.at("ON") && !tokens.at("TO") && !tokens.at("OF")) {
      throw SqlError.unsupported("SHOW GRANTS without ON, TO or OF");
    }
    return new SqlStatement.ShowGrants(tokens.next().is("TO"), object());
  }

  private SqlStatement.Granted object() {
    return tokens.accept("ACCOUNT")
        ? new SqlStatement.Granted(ObjectKind.ACCOUNT, ObjectName.of(), null, false)
        : new SqlStatement.Granted(definitions.kind("GRANT ... ON"), tokens.name(), null, false);
  }

  private String privilege() {
    StringJoiner words = new StringJoiner(" ");
    do {
      words.add(tokens.expect(SqlToken.Kind.WORD));
    } while (!tokens.at("ON") && !tokens.at(","));
    return words.toString().replace("ALL PRIVILEGES", "ALL");
  }

  private SqlStatement to(
      boolean revokes, List<String> privileges, SqlStatement.Granted on, boolean ofRole) {
    tokens.expect(revokes ? "FROM" : "TO");
    boolean user = ofRole && tokens.accept("USER");
    if (!user) {
      tokens.accept("ROLE");
    }
    String grantee = tokens.identifier();
    String current = null;
    if (privileges.contains("OWNERSHIP") && (tokens.at("COPY") || tokens.at("REVOKE"))) {
      current = tokens.next().value();
      tokens.expect("CURRENT", "GRANTS");
    } else if (tokens.at("WITH")) {
      throw SqlError.unsupported("WITH GRANT OPTION");
    }
    return new SqlStatement.Granting(
        revokes, privileges, on, user ? ObjectKind.USER : ObjectKind.ROLE, grantee, current);
  }
}
