package dev.firn.standin.sql;

import java.util.Locale;

/** What can be created, named and dropped. */
public enum ObjectKind {
  ACCOUNT(1),
  ROLE(1),
  USER(1),
  WAREHOUSE(1),
  NETWORK_POLICY(1),
  SECURITY_INTEGRATION(1),
  DATABASE(1),
  SCHEMA(2),
  TABLE(3),
  VIEW(3),
  MASKING_POLICY(3),
  ROW_ACCESS_POLICY(3),
  TAG(3),
  STAGE(3),
  PIPE(3),
  STREAM(3),
  TASK(3),
  DYNAMIC_TABLE(3);

  private final int depth;

  ObjectKind(int depth) {
    this.depth = depth;
  }

  /** DATABASE, SCHEMA or TABLE, for a full name of so many parts. */
  public static ObjectKind ofDepth(int depth) {
    return depth == 3 ? TABLE : depth == 2 ? SCHEMA : DATABASE;
  }

  /** How many parts a full name has. */
  public int depth() {
    return depth;
  }

  /** All that a query can read competes for names. */
  public ObjectKind namespace() {
    return this == VIEW || stored() ? TABLE : this;
  }

  /** Whether it has rows of its own. */
  public boolean stored() {
    return this == TABLE || this == DYNAMIC_TABLE || this == STREAM;
  }

  /** Whether it is a policy with a body, which decides what a query sees. */
  public boolean protectsData() {
    return this == MASKING_POLICY || this == ROW_ACCESS_POLICY;
  }

  public boolean outsideDatabases() {
    return depth == 1 && this != DATABASE;
  }

  /** As a statement spells it: "MASKING POLICY". */
  public String keywords() {
    return name().replace('_', ' ');
  }

  /** As it starts a message: "Masking policy". */
  public String title() {
    return name().charAt(0) + keywords().substring(1).toLowerCase(Locale.ROOT);
  }
}
