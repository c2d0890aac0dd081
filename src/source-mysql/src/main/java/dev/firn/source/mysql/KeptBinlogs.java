package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.KeptLog;

/** The binlogs that the server has. It keeps them for a time, whether or not Firn has read them. */
public final class KeptBinlogs {
  private KeptBinlogs() {}

  public static KeptLog of(SourceSettings settings) {
    try (Server server = new Server(settings, Server.PATIENCE)) {
      long bytes = server.binlogFileEnds().stream().mapToLong(BinlogPosition::offset).sum();
      long seconds = Long.parseLong(server.text("SELECT @@binlog_expire_logs_seconds"));
      // RDS and Aurora ignore that variable, and purge by a setting that doctor checks.
      boolean known = seconds > 0 && !new Prerequisites(server).hosting().isAmazons();
      return new KeptLog("binlog", bytes, null, known ? seconds : null);
    }
  }
}
