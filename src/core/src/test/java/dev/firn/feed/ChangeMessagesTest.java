package dev.firn.feed;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

class ChangeMessagesTest {
  @Test
  void aValueThatCouldNotBeCarriedStaysOneForActionsAndIsAMarkerInJson() throws Exception {
    Column note = new Column(1, "note", ValueType.of(ValueType.Kind.TEXT), "text");
    TableSchema schema =
        new TableSchema(
            new TableId("s", "public", "t"),
            1,
            1,
            List.of(note),
            List.of(),
            List.of(),
            ColumnErasure.NONE);
    MissingValue missing = new MissingValue("too large");
    Change change =
        new Change(
            schema,
            2,
            Op.CREATE,
            ChangeOrigin.readAt(Instant.EPOCH),
            null,
            Map.of("note", missing));
    try (CamelContext camel = new DefaultCamelContext()) {
      Object row = ChangeMessages.message(change, camel).getBody();
      assertThat(row).isEqualTo(Map.of("note", missing));
      assertThat(new ObjectMapper().writeValueAsString(row))
          .isEqualTo("{\"note\":{\"firn.missing\":\"too large\"}}");
    }
  }
}
