package dev.firn.standin.api;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The JSON that Snowflake's drivers expect. */
final class DriverResponses {
  static final int MULTIPLE_STATEMENTS = 0xA000;

  private DriverResponses() {}

  static ObjectNode success(ObjectNode data) {
    return ApiExchange.object()
        .put("success", true)
        .putNull("code")
        .putNull("message")
        .set("data", data);
  }

  static ObjectNode failure(String code, String message) {
    return ApiExchange.object()
        .put("success", false)
        .put("code", code)
        .put("message", message)
        .set("data", ApiExchange.object());
  }

  static ObjectNode failure(SqlError error, String queryId) {
    String code = error.paddedCode();
    ObjectNode data =
        ApiExchange.object()
            .put("errorCode", code)
            .put("sqlState", error.sqlState())
            .put("queryId", queryId);
    return failure(code, error.text()).set("data", data);
  }

  static ObjectNode inProgress(String queryId) {
    ObjectNode data =
        ApiExchange.object()
            .put("queryId", queryId)
            .put("getResultUrl", "/queries/" + queryId + "/result");
    return success(data).put("code", "333333");
  }

  /** All of a result but its rows. */
  static ObjectNode result(
      String queryId, int statementType, List<CatalogColumn> columns, SessionContext context) {
    ObjectNode data =
        ApiExchange.object()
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

  static ArrayNode parameters(ParameterValues parameters) {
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

  static int typeOf(SqlStatement statement) {
    if (statement instanceof SqlStatement.Select
        || statement instanceof SqlStatement.Script
        || statement instanceof SqlStatement.Immediate) {
      return 0x1000;
    } else if (statement instanceof SqlStatement.Insert) {
      return 0x3100;
    } else if (statement instanceof SqlStatement.Update) {
      return 0x3200;
    } else if (statement instanceof SqlStatement.Delete) {
      return 0x3300;
    } else if (statement instanceof SqlStatement.Merge) {
      return 0x3400;
    } else if (statement instanceof SqlStatement.AlterSession) {
      return 0x4100;
    } else if (statement instanceof SqlStatement.Use) {
      return 0x4300;
    } else if (statement instanceof SqlStatement.Show
        || statement instanceof SqlStatement.ShowGrants) {
      return 0x4400;
    } else if (statement instanceof SqlStatement.Describe) {
      return 0x4500;
    } else if (statement instanceof SqlStatement.Copy) {
      return 0x3600;
    } else if (statement instanceof SqlStatement.Transfer transfer) {
      return transfer.uploads() ? 0x7102 : 0x7101;
    } else if (statement instanceof SqlStatement.ListFiles list) {
      return list.removes() ? 0x7103 : 0x4701;
    }
    return statement instanceof SqlStatement.Control ? 0x5000 : 0x6000;
  }

  private static ObjectNode column(CatalogColumn column) {
    SqlType type = column.type();
    String name =
        switch (type.kind()) {
          case NUMBER -> "fixed";
          case FLOAT -> "real";
          case GEOGRAPHY, GEOMETRY -> "object";
          case VECTOR -> "array";
          default -> type.kind().name().toLowerCase(Locale.ROOT);
        };
    int length = type.is(SqlType.Kind.NUMBER) ? 0 : type.size();
    return ApiExchange.object()
        .put("name", column.name())
        .put("type", name)
        .put("precision", type.is(SqlType.Kind.NUMBER) ? type.size() : 0)
        .put("scale", type.scale())
        .put("length", length)
        .put("byteLength", length)
        .put("nullable", column.nullable());
  }
}
