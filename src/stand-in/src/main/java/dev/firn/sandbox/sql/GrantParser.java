package dev.firn.sandbox.sql;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Reads GRANT, REVOKE and SHOW GRANTS. */
final class GrantParser {
  private final Tokens tokens;
  private final DefinitionParser definitions;

  GrantParser(Tokens tokens, QueryParser queries) {
    this.tokens = tokens;
    this.definitions = new DefinitionParser(tokens, queries);
  }

  Statement grant() {
    boolean revokes = tokens.next().is("REVOKE");
    if (tokens.accept("ROLE")) {
      return to(
          revokes,
          List.of("USAGE"),
          new Statement.Granted(ObjectKind.ROLE, Name.of(tokens.identifier()), null, false),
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
    if (!tokens.at("SCHEMA") && !tokens.at("DATABASE")) {
      throw tokens.unexpected();
    }
    return to(
        revokes,
        privileges,
        new Statement.Granted(definitions.kind("GRANT"), tokens.name(), each, future),
        false);
  }

  Statement show() {
    if (!tokens.at("ON") && !tokens.at("TO") && !tokens.at("OF")) {
      throw SqlError.unsupported("SHOW GRANTS without ON, TO or OF");
    }
    return new Statement.ShowGrants(tokens.next().is("TO"), object());
  }

  private Statement.Granted object() {
    return tokens.accept("ACCOUNT")
        ? new Statement.Granted(ObjectKind.ACCOUNT, Name.of(), null, false)
        : new Statement.Granted(definitions.kind("GRANT ... ON"), tokens.name(), null, false);
  }

  private String privilege() {
    StringJoiner words = new StringJoiner(" ");
    do {
      words.add(tokens.expect(Token.Kind.WORD));
    } while (!tokens.at("ON") && !tokens.at(","));
    return words.toString().replace("ALL PRIVILEGES", "ALL");
  }

  private Statement to(
      boolean revokes, List<String> privileges, Statement.Granted on, boolean ofRole) {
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
    return new Statement.Granting(
        revokes, privileges, on, user ? ObjectKind.USER : ObjectKind.ROLE, grantee, current);
  }
}
