package dev.firn.source.mysql.snapshot;

import com.mysql.cj.NativeSession;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Hands over a streamed result's rows where the driver has received them, since JDBC would copy
 * each value. Connector/J reads every such row into one packet, which it uses again for the next.
 */
final class TextRowStream {

  private final ResultSet result;
  private final NativeProtocol protocol;
  private final TextRow row;

  TextRowStream(ResultSet result) throws SQLException {
    JdbcConnection connection = (JdbcConnection) result.getStatement().getConnection();
    this.result = result;
    this.protocol = ((NativeSession) connection.getSession()).getProtocol();
    this.row = new TextRow(result.getMetaData().getColumnCount());
  }

  boolean next() throws SQLException {
    if (!result.next()) {
      return false;
    }
    NativePacketPayload packet = protocol.getReusablePacket();
    row.wrap(packet.getByteBuffer(), packet.getPayloadLength());
    return true;
  }

  /** Good until {@link #next} is called again. */
  TextRow row() {
    return row;
  }
}
