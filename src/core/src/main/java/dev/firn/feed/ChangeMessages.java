package dev.firn.feed;

import dev.firn.change.Change;
import dev.firn.transform.action.RowMessages;
import java.util.LinkedHashMap;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.support.DefaultMessage;

/** Makes changes plain to work with: the row is the body, and headers say the rest. */
public final class ChangeMessages {

  private ChangeMessages() {}

  public static List<Message> of(List<Change> changes, CamelContext camel) {
    return changes.stream().map(change -> message(change, camel)).toList();
  }

  public static Message message(Change change, CamelContext camel) {

    Message message = new DefaultMessage(camel);
    RowMessages.setChange(message, change.schema(), change.op(), new LinkedHashMap<>(change.row()));
    return message;
  }
}
