package dev.firn.standin.sql;

import dev.firn.standin.sql.DdlStatement.Alteration;
import dev.firn.standin.sql.DdlStatement.GovernanceChange;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the clauses of CREATE and ALTER that set policies and tags. */
final class GovernanceParser {
  private final TokenCursor tokens;
  private final List<GovernanceChange> declared = new ArrayList<>();

  GovernanceParser(TokenCursor tokens) {
    this.tokens = tokens;
  }

  /** What the clauses that were accepted so far ask for. */
  List<GovernanceChange> declared() {
    return List.copyOf(declared);
  }

  boolean acceptColumnClause(String column) {
    if (tokens.accept("WITH", "MASKING", "POLICY") || tokens.accept("MASKING", "POLICY")) {
      return declared.add(maskingPolicy(column));
    }
    return acceptTags(column);
  }

  boolean acceptObjectClause(ObjectKind kind) {
    if (kind.namespace() == ObjectKind.TABLE
        && (tokens.accept("WITH", "ROW", "ACCESS", "POLICY")
            || tokens.accept("ROW", "ACCESS", "POLICY"))) {
      return declared.add(rowAccessPolicy());
    }
    return acceptTags(null);
  }

  /** Empty if the ALTER is about something else. */
  List<Alteration> alterations(ObjectKind kind) {
    if (tokens.at("SET", "TAG") || tokens.at("UNSET", "TAG")) {
      return List.of(tags(null));
    } else if (kind == ObjectKind.TAG && tokens.peek(1).is("MASKING")) {
      return policiesOfTag();
    } else if (kind.namespace() != ObjectKind.TABLE || kind == ObjectKind.STREAM) {
      return List.of();
    } else if (tokens.at("ADD", "ROW") || tokens.at("DROP", "ROW") || tokens.at("DROP", "ALL")) {
      return tokens.list(this::rowAccessChange);
    } else if (atColumnChange()) {
      tokens.next();
      return tokens.list(this::columnChange);
    }
    return List.of();
  }

  private boolean atColumnChange() {
    SqlToken what = tokens.peek(tokens.peek(1).is("COLUMN") ? 4 : 3);
    return (tokens.at("ALTER") || tokens.at("MODIFY")) && (what.is("MASKING") || what.is("TAG"));
  }

  private Alteration columnChange() {
    tokens.accept("COLUMN");
    String column = tokens.identifier();
    if (tokens.accept("SET", "MASKING", "POLICY")) {
      return maskingPolicy(column);
    } else if (tokens.accept("UNSET", "MASKING", "POLICY")) {
      return new DdlStatement.SetMaskingPolicy(column, null, List.of(), true);
    }
    return tags(column);
  }

  private GovernanceChange maskingPolicy(String column) {
    return new DdlStatement.SetMaskingPolicy(
        column,
        tokens.name(),
        tokens.accept("USING") ? tokens.identifiers() : List.of(column),
        tokens.accept("FORCE"));
  }

  private List<Alteration> policiesOfTag() {
    boolean sets = !tokens.accept("UNSET");
    if (sets) {
      tokens.expect("SET");
    }
    boolean force = sets && tokens.endsWith("FORCE");
    List<Alteration> changes =
        tokens.list(
            () -> {
              tokens.expect("MASKING", "POLICY");
              return new DdlStatement.SetMaskingPolicyOnTag(tokens.name(), sets, force);
            });
    if (force) {
      tokens.accept("FORCE");
    }
    return changes;
  }

  private Alteration rowAccessChange() {
    if (tokens.accept("ADD", "ROW", "ACCESS", "POLICY")) {
      return rowAccessPolicy();
    } else if (tokens.accept("DROP", "ALL", "ROW", "ACCESS", "POLICIES")) {
      return new DdlStatement.DropRowAccessPolicy(null);
    }
    tokens.expect("DROP", "ROW", "ACCESS", "POLICY");
    return new DdlStatement.DropRowAccessPolicy(tokens.name());
  }

  private GovernanceChange rowAccessPolicy() {
    ObjectName policy = tokens.name();
    tokens.expect("ON");
    return new DdlStatement.AddRowAccessPolicy(policy, tokens.identifiers());
  }

  private boolean acceptTags(@Nullable String column) {
    return (tokens.accept("WITH", "TAG") || tokens.accept("TAG"))
        && declared.add(
            new DdlStatement.SetTags(column, tokens.parenthesized(this::tagValues), List.of()));
  }

  private Alteration tags(@Nullable String column) {
    if (tokens.accept("UNSET", "TAG")) {
      return new DdlStatement.SetTags(column, Map.of(), tokens.list(tokens::name));
    }
    tokens.expect("SET", "TAG");
    return new DdlStatement.SetTags(column, tagValues(), List.of());
  }

  private Map<ObjectName, String> tagValues() {
    Map<ObjectName, String> values = new LinkedHashMap<>();
    do {
      ObjectName tag = tokens.name();
      tokens.expect("=");
      values.put(tag, tokens.string());
    } while (!tokens.at(",", "COLUMN") && tokens.accept(","));
    return values;
  }
}
