package dev.firn.config;

/** The kind of database that a source is. */
public enum Engine {
  POSTGRES,
  MYSQL,
  /** No database, but a {@code topic.*} block with {@code as = debezium}. */
  KAFKA
}
