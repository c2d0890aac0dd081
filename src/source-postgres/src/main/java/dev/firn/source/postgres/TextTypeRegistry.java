package dev.firn.source.postgres;

import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import org.postgresql.core.Oid;

/**
 * Makes a registry for Debezium's decoder that knows only {@code text}, which is all that {@link
 * PgOutput} asks of it. Left to itself, the registry lists every type of the database, and fails on
 * one that it cannot read, such as an enum without labels.
 */
final class TextTypeRegistry {

  private TextTypeRegistry() {}

  static TypeRegistry load(DebeziumConnections debezium) {
    try (PostgresConnection connection =
        new PostgresConnection(debezium.config().getJdbcConfig(), "Firn types") {
          @Override
          public synchronized Connection connection() throws SQLException {
            return withEmptyListings(super.connection());
          }
        }) {
      TypeRegistry types = new TypeRegistry(connection);
      types.get(Oid.TEXT);
      return types;
    }
  }

  /** The registry lists types with plain statements, and looks one up with a prepared one. */
  private static Connection withEmptyListings(Connection connection) {
    return replacing(
        Connection.class,
        connection,
        "createStatement",
        () -> {
          Statement statement = connection.createStatement();
          return replacing(
              Statement.class,
              statement,
              "executeQuery",
              () -> statement.executeQuery("SELECT WHERE false"));
        });
  }

  private static <T> T replacing(Class<T> type, T target, String name, Callable<?> replacement) {
    return type.cast(
        Proxy.newProxyInstance(
            TextTypeRegistry.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals(name)
                    ? replacement.call()
                    : method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            }));
  }
}
