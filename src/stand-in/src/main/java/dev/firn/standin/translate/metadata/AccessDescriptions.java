package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Grant;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The answers to SHOW GRANTS and DESCRIBE USER. */
public final class AccessDescriptions {
  private record Row(String kind, Object name, Grant grant) {
    Row(CatalogObject on, Grant grant) {
      this(on.kind().toString(), on.name(), grant);
    }
  }

  /** In every account, PUBLIC holds database roles of Snowflake's own. */
  private static final Row BUILT_IN =
      new Row("DATABASE_ROLE", "SNOWFLAKE.CORE_VIEWER", Grant.of("USAGE", "PUBLIC"));

  private final Translation translation;
  private final SessionContext session;
  private final Privileges access;

  public AccessDescriptions(Translation translation) {
    this.translation = translation;
    this.session = translation.session();
    this.access = translation.access();
  }

  public DuckDbQuery grants(SqlStatement.ShowGrants show) {
    CatalogObject named =
        show.object().kind() == ObjectKind.ACCOUNT
            ? access.account()
            : find(show.object().kind(), show.object().name());
    List<Row> rows = new ArrayList<>(show.to() ? List.of(BUILT_IN) : List.of());
    for (CatalogObject entry : show.to() ? translation.account().all() : List.of(named)) {
      if (entry.kind() != ObjectKind.ACCOUNT) {
        rows.add(new Row(entry, Grant.of(Privileges.OWNERSHIP, entry.owner())));
      }
      entry.grants().stream()
          .filter(grant -> grant.future() == null)
          .forEach(grant -> rows.add(new Row(entry, grant)));
    }
    rows.removeIf(
        row ->
            show.to()
                && !(row.grant().to() == named.kind()
                    && row.grant().grantee().equals(named.name().last())));
    return new MetadataRows<Row>(translation)
        .text("privilege", row -> row.grant().privilege())
        .text("granted_on", Row::kind)
        .text("name", Row::name)
        .text("granted_to", row -> row.grant().to())
        .text("grantee_name", row -> row.grant().grantee())
        .text("grant_option", row -> row.grant().privilege().equals(Privileges.OWNERSHIP))
        .of(rows);
  }

  DuckDbQuery user(ObjectName name) {
    CatalogObject user = find(ObjectKind.USER, name);
    Map<String, String> values = new LinkedHashMap<>(Map.of("NAME", user.name().last()));
    for (String option : List.of("TYPE", "DISABLED", "DEFAULT_ROLE", "DEFAULT_WAREHOUSE")) {
      values.put(option, user.property(option, option.equals("DISABLED") ? "false" : "null"));
    }
    for (String option : UserProperties.KEYS) {
      values.put(option, user.property(option, "null"));
      values.put(
          option + "_FP",
          UserProperties.key(user, option).map(UserProperties::fingerprint).orElse("null"));
    }
    return new MetadataRows<Map.Entry<String, String>>(translation)
        .text("property", Map.Entry::getKey)
        .text("value", Map.Entry::getValue)
        .of(List.copyOf(values.entrySet()));
  }

  /** Users may look at themselves and at their roles. */
  private CatalogObject find(ObjectKind kind, ObjectName name) {
    boolean own =
        kind == ObjectKind.USER
            ? name.last().equals(session.user())
            : kind == ObjectKind.ROLE
                && Privileges.heldBy(translation.account(), ObjectKind.USER, session.user())
                    .contains(name.last());
    return (own || access.has(access.account(), "MANAGE GRANTS")
            ? translation.account()
            : translation.catalog())
        .get(kind, session.qualify(name, kind.depth()));
  }
}
