package dev.firn.sandbox;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Parameters;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The JSON that Snowflake's drivers expect. */
final class Replies {
  static final int MULTIPLE_STATEMENTS = 0xA000;

  private Replies() {}

  static ObjectNode success(ObjectNode data) {
    return Exchange.object()
        .put("success", true)
        .putNull("code")
        .putNull("message")
        .set("data", data);
  }

  static ObjectNode failure(String code, String message) {
    return Exchange.object()
        .put("success", false)
        .put("code", code)
        .put("message", message)
        .set("data", Exchange.object());
  }

  static ObjectNode failure(SqlError error, String queryId) {
    String code = String.format(Locale.ROOT, "%06d", error.code());
    ObjectNode data =
        Exchange.object()
            .put("errorCode", code)
            .put("sqlState", error.sqlState())
            .put("queryId", queryId);
    return failure(code, error.text()).set("data", data);
  }

  static ObjectNode inProgress(String queryId) {
    ObjectNode data =
        Exchange.object()
            .put("queryId", queryId)
            .put("getResultUrl", "/queries/" + queryId + "/result");
    return success(data).put("code", "333333");
  }

  /** All of a result but its rows. */
  static ObjectNode result(
      String queryId, int statementType, List<Column> columns, Context context) {
    ObjectNode data =
        Exchange.object()
            .put("queryId", queryId)
            .put("queryResultFormat", "json")
            .put("version", 1)
            .put("statementTypeId", statementType)
            .put("finalDatabaseName", context.database())
            .put("finalSchemaName", context.schema())
            .put("finalWarehouseName", context.warehouse())
            .put("finalRoleName", context.role());
    data.set("parameters", parameters(context.parameters()));
    ArrayNode rowType = data.putArray("rowtype");
    columns.forEach(column -> rowType.add(column(column)));
    return data;
  }

  static ArrayNode parameters(Parameters parameters) {
    Map<String, String> values = new TreeMap<>(parameters.values());
    values.put("CLIENT_TELEMETRY_ENABLED", "false");
    // Otherwise the driver would upload the binds of a large batch to a stage.
    values.put("CLIENT_STAGE_ARRAY_BINDING_THRESHOLD", "0");
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    values.forEach(
        (name, value) -> {
          ObjectNode parameter = list.addObject().put("name", name);
          if (value.matches("(?i)true|false")) {
            parameter.put("value", Boolean.parseBoolean(value));
          } else if (value.matches("\\d{1,9}")) {
            parameter.put("value", Integer.parseInt(value));
          } else {
            parameter.put("value", value);
          }
        });
    return list;
  }

  static int typeOf(Statement statement) {
    if (statement instanceof Statement.Select
        || statement instanceof Statement.Script
        || statement instanceof Statement.Immediate) {
      return 0x1000;
    } else if (statement instanceof Statement.Insert) {
      return 0x3100;
    } else if (statement instanceof Statement.Update) {
      return 0x3200;
    } else if (statement instanceof Statement.Delete) {
      return 0x3300;
    } else if (statement instanceof Statement.Merge) {
      return 0x3400;
    } else if (statement instanceof Statement.AlterSession) {
      return 0x4100;
    } else if (statement instanceof Statement.Use) {
      return 0x4300;
    } else if (statement instanceof Statement.Show || statement instanceof Statement.ShowGrants) {
      return 0x4400;
    } else if (statement instanceof Statement.Describe) {
      return 0x4500;
    } else if (statement instanceof Statement.Copy) {
      return 0x3600;
    } else if (statement instanceof Statement.Transfer transfer) {
      return transfer.uploads() ? 0x7102 : 0x7101;
    } else if (statement instanceof Statement.ListFiles list) {
      return list.removes() ? 0x7103 : 0x4701;
    }
    return statement instanceof Statement.Control ? 0x5000 : 0x6000;
  }

  private static ObjectNode column(Column column) {
    Type type = column.type();
    String name =
        switch (type.kind()) {
          case NUMBER -> "fixed";
          case FLOAT -> "real";
          default -> type.kind().name().toLowerCase(Locale.ROOT);
        };
    int length = type.is(Type.Kind.NUMBER) ? 0 : type.size();
    return Exchange.object()
        .put("name", column.name())
        .put("type", name)
        .put("precision", type.is(Type.Kind.NUMBER) ? type.size() : 0)
        .put("scale", type.scale())
        .put("length", length)
        .put("byteLength", length)
        .put("nullable", column.nullable());
  }
}
