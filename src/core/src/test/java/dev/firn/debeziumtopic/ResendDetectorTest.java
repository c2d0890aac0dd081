package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A change is its position's two parts and a value, in which {@code t} is a truncation. After a
 * {@code !} a minute has passed, and after a {@code <} the record is one that was overtaken. A
 * {@code '} puts it into the second partition, and a {@code +} gives it a later source time.
 */
class ResendDetectorTest {

  private static final String POSTGRES =
      "'connector':'postgresql','lsn':%2$s,'sequence':'[\\'%1$s\\',\\'%2$s\\']','ts_ms':%3$d";
  private static final String MYSQL =
      "'connector':'mysql','file':'bin.00000%s','pos':%s,'ts_ms':%d";
  private static final String UNKNOWN = "'connector':'oracle','ts_ms':%s,'scn':'%s'";

  private final DebeziumEventReader eventReader = new DebeziumEventReader("feed", null);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          a crash                     | 1.90a 1.100b !1.90a 1.100b 2.110a      | NEW NEW SENT_AGAIN SENT_AGAIN NEW
          two crashes                 | 1.1a 1.2b 1.3c !1.2b !1.1a 1.2b 1.3c   | NEW NEW NEW SENT_AGAIN SENT_AGAIN SENT_AGAIN SENT_AGAIN
          equal rows of a statement   | 1.1a 1.1a 1.1b                         | NEW NEW NEW
          a crash within a statement  | 1.1a 1.2b 1.2b !1.1a 1.2b 1.2b 1.2b    | NEW NEW NEW SENT_AGAIN SENT_AGAIN SENT_AGAIN SAME_AS_LAST
          only the last again         | 1.1a 1.1b !1.1b !1.1a                  | NEW NEW SAME_AS_LAST SAME_AS_EARLIER
          an early write, late commit | 1.50a 2.40a                            | NEW NEW
          a failover resets positions | 5.1a 5.2b !1.1a+ 1.2b+                 | NEW NEW NEW NEW
          to the very same ones       | 1.1a 1.2b !1.1a+ 1.2b+                 | NEW NEW NEW NEW
          values with one Java hash   | 1.1Aa !1.1BB                           | NEW NEW
          """)
  void onlyWhatThePartitionAlreadyHasIsSentAgain(String name, String changes, String verdicts) {
    assertVerdicts(changes, true, verdicts);
    assertVerdicts(changes, false, verdicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          another partition        | 1.1a 1.2b 1.3c' !1.1a' 1.2b' 1.3c 1.4d | NEW NEW NEW SENT_AGAIN SENT_AGAIN SENT_AGAIN NEW
          a first copy was lost    | 1.1a 1.3c' !1.1a' 1.2b' 1.3c           | NEW NEW SENT_AGAIN NEW SENT_AGAIN
          one of two equal is lost | 1.1a 1.2b' !1.1a 1.1a 1.2b             | NEW NEW SENT_AGAIN SAME_AS_EARLIER SENT_AGAIN
          an equal row is late     | 1.1a 1.2b <1.1a' 1.3c                  | NEW NEW NEW NEW
          a resend is late         | 1.1a 1.2b !1.1a 1.3c <1.2b'            | NEW NEW SENT_AGAIN NEW SENT_AGAIN
          no first copy is left    | 1.3c !1.2b 1.3c                        | NEW SUSPECTED SENT_AGAIN
          a failover               | 5.1a 5.2b' !1.1a+ 1.2b'+               | NEW NEW NEW NEW
          a truncation             | 1.1a 1.2t' 1.3b !1.1a 1.2t 1.3b        | NEW NEW NEW SENT_AGAIN NEW NEW
          """)
  void withoutAKeyAllPartitionsCount(String name, String changes, String verdicts) {
    assertVerdicts(changes, true, verdicts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          another partition     | 1.1a 1.2b' !1.1a' 1.2b        | NEW NEW SENT_AGAIN SENT_AGAIN
          a first copy was lost | 1.2b !1.1a' 1.2b              | NEW NEW NEW
          a truncation          | 1.1t 1.2b' 1.3c' !1.1t' 1.2b' | NEW NEW NEW NEW NEW
          """)
  void withAChosenKeyWhatFollowsAnOlderChangeIsApplied(
      String name, String changes, String verdicts) {
    assertVerdicts(changes, false, verdicts);
  }

  @Test
  void anUnknownConnectorsResendIsOnlySuspected() {
    String crash = "1.1a 2.2b !1.1a 2.2b 3.3c";
    assertThat(judge(crash, UNKNOWN, true, true)).isEqualTo("NEW NEW SUSPECTED SUSPECTED NEW");
    assertThat(judge(crash, UNKNOWN, false, false)).isEqualTo("NEW NEW NEW NEW NEW");
    assertThat(judge("1.1a 2.2a !1.3a 1.4a", UNKNOWN, true, false))
        .as("times out of order")
        .isEqualTo("NEW NEW NEW NEW");
  }

  private void assertVerdicts(String changes, boolean keyless, String verdicts) {
    for (String source : List.of(POSTGRES, MYSQL)) {
      for (boolean restarts : List.of(false, true)) {
        assertThat(judge(changes, source, keyless, restarts)).isEqualTo(verdicts);
      }
    }
  }

  /**
   * @param restarts whether Firn restarts whenever Debezium does
   */
  private String judge(String changes, String source, boolean keyless, boolean restarts) {
    List<List<DebeziumEvent>> topic = List.of(new ArrayList<>(), new ArrayList<>());
    EventHistory history =
        (partition, from, end, sink) ->
            topic.get(partition.partition()).subList((int) from, (int) end).forEach(sink);
    ResendDetector resends = new ResendDetector(history);
    TopicOffset topicOffset = TopicOffset.atStart("id");
    topicOffset.offsets().put(0, 0L);
    topicOffset.offsets().put(changes.contains("'") ? 1 : 0, 0L);
    List<String> verdicts = new ArrayList<>();
    long now = 1000;
    for (String change : changes.split(" ", -1)) {
      now += change.startsWith("!") ? 60_000 : 10;
      if (restarts && change.startsWith("!")) {
        resends = new ResendDetector(history);
      }
      String[] parts = change.replaceAll("[!<'+]", "").split("\\.|(?<=\\d)(?=\\p{L})", -1);
      String envelope =
          "{'op':'%s','ts_ms':%d,'source':{%s},'after':{'v':'%s'}}"
              .formatted(
                  parts[2].equals("t") ? "t" : "c",
                  change.startsWith("<") ? now - 15 : now,
                  source.formatted(parts[0], parts[1], change.contains("+") ? 2 : 1),
                  parts[2]);
      int partition = change.contains("'") ? 1 : 0;
      ConsumerRecord<byte[], byte[]> record =
          new ConsumerRecord<>(
              "in.t",
              partition,
              topic.get(partition).size(),
              null,
              SingleQuotedJson.bytes(envelope));
      DebeziumEvent event = eventReader.read(record);
      topic.get(partition).add(event);
      verdicts.add(resends.classify(record, event, keyless, topicOffset).name());
    }
    return String.join(" ", verdicts);
  }
}
