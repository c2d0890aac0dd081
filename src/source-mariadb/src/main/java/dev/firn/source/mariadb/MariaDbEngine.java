package dev.firn.source.mariadb;

import dev.firn.source.mysql.MySqlDialect;
import dev.firn.source.mysql.MySqlEngine;
import java.util.List;

/** MariaDB, read as MySQL is but for its dialect. */
public final class MariaDbEngine extends MySqlEngine {

  private static final MySqlDialect DIALECT =
      new MySqlDialect(
          new MariaDbServer(),
          new MariaDbCatalog(),
          new MariaDbDdl(),
          new MariaDbBinlog(),
          new MariaDbRows());

  @Override
  protected MySqlDialect dialect() {
    return DIALECT;
  }

  @Override
  public List<String> schemes() {
    return List.of("mariadb");
  }

  @Override
  public String connectorClass() {
    return "io.debezium.connector.mariadb.MariaDbConnector";
  }
}
