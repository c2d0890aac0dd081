package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.mysql.catalog.CatalogDialect;
import dev.firn.source.mysql.connection.ServerDialect;
import dev.firn.source.mysql.ddl.DdlDialect;
import dev.firn.source.mysql.log.BinlogDialect;
import dev.firn.source.mysql.log.MySqlBinlog;
import dev.firn.source.mysql.value.RowDialect;

/** All in which a server of MySQL's family may differ from it. Each part's defaults are MySQL's. */
public record MySqlDialect(
    ServerDialect server,
    CatalogDialect catalog,
    DdlDialect ddl,
    BinlogDialect binlog,
    RowDialect rows) {

  public static final MySqlDialect MYSQL =
      new MySqlDialect(
          new ServerDialect() {},
          new CatalogDialect() {},
          new DdlDialect() {},
          new MySqlBinlog(),
          new RowDialect() {});

  public static MySqlDialect of(SourceSettings settings) {
    return settings.engine() instanceof MySqlEngine engine ? engine.dialect() : MYSQL;
  }
}
