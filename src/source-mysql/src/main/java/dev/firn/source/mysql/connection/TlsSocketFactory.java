package dev.firn.source.mysql.connection;

import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.ServerSession;
import com.mysql.cj.protocol.SocketConnection;
import com.mysql.cj.protocol.StandardSocketFactory;
import java.io.Closeable;
import java.io.IOException;
import javax.net.ssl.SSLSocket;
import org.apache.kafka.common.utils.Utils;

/** Has the JDBC driver use {@link MySqlTlsClient}, as the binlog connection does. */
public final class TlsSocketFactory extends StandardSocketFactory {

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The driver's signature.
  public <T extends Closeable> T performTlsHandshake(
      SocketConnection connection, ServerSession session, Log log) throws IOException {
    SSLSocket socket =
        new MySqlTlsClient(Utils.propsToStringMap(connection.getPropertySet().exposeAsProperties()))
            .layerOn(rawSocket, connection.getHost());
    socket.startHandshake();
    sslSocket = socket;
    return (T) socket;
  }
}
