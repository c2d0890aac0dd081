package dev.firn.warehouse.layout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import dev.firn.config.LetterCase;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnNamesTest {
  private static final List<String> PIECES =
      List.of(
          "a", "id", "Id", "ID", "s", "_", "_2", "2", " ", "É", "ß", "_firn", "Seq", "current",
          "Date");

  @ParameterizedTest
  @CsvSource({
    "authorId, AUTHOR_ID",
    "AuthorID, AUTHOR_ID",
    "author_id, AUTHOR_ID",
    "HTTPServerURL, HTTP_SERVER_URL",
    "userIDs, USER_IDS",
    "URLsSeen, URLS_SEEN",
    "APIUsage, API_USAGE",
    "address2Line, ADDRESS2_LINE",
    "address1ID, ADDRESS1_ID",
    "S3Bucket, S3_BUCKET",
    "B2B, B2B",
    "vector3D, VECTOR3D",
    "Order Date, ORDER_DATE",
    "e-mail, E_MAIL",
    "größeÄnderung, GRÖSSE_ÄNDERUNG",
    "_prismaId, _PRISMA_ID",
    "currentDate, _CURRENT_DATE"
  })
  void snakeCaseFindsTheWords(String source, String expected) {
    assertThat(ColumnNames.plain(source, LetterCase.SNAKE)).isEqualTo(expected);
  }

  @Test
  void theColumnThatIsSpeltSoGetsTheName() {
    List<TargetColumn> slots = named(slots(List.of("authorId", "author_id")), LetterCase.SNAKE);
    assertThat(slots).extracting(TargetColumn::name).containsExactly("AUTHOR_ID_2", "AUTHOR_ID");
  }

  @Test
  void noSwitchOfTheRuleLosesAColumnOrGivesAPlainNameToAnother() {
    long seed = Long.getLong("firn.seed", 7);
    Random random = new Random(seed);
    for (int run = 0; run < 2_000; run++) {
      List<String> sources = Stream.generate(() -> name(random)).limit(8).distinct().toList();
      List<TargetColumn> before =
          named(slots(sources), List.of(LetterCase.values()).get(random.nextInt(3)));
      LetterCase next = List.of(LetterCase.values()).get(random.nextInt(3));
      List<TargetColumn> after = named(before, next);
      String context = "seed %d: %s to %s".formatted(seed, before, next);

      assertThat(after)
          .as(context)
          .extracting(TargetColumn::name)
          .doesNotHaveDuplicates()
          .doesNotContain("", "_FIRN_SEQ");
      assertThat(named(after, next)).as(context).isEqualTo(after);
      for (int i = 0; i < after.size(); i++) {
        String plain = ColumnNames.plain(sources.get(i), next);
        assertThat(after.get(i).name()).as(context).startsWith(plain);
        if (before.get(i).name().equals(plain)) {
          assertThat(after.get(i).name()).as(context).isEqualTo(plain);
        }
        String snake = LetterCase.SNAKE.spell(sources.get(i));
        assertThat(LetterCase.SNAKE.spell(snake)).isEqualTo(snake);
      }

      List<String> table = new ArrayList<>(before.stream().map(TargetColumn::name).toList());
      for (ColumnRenames.Step step :
          ColumnRenames.between(layout(before), layout(after), table).steps()) {
        assertThat(table).as(context).doesNotContain(step.to());
        table.set(table.indexOf(step.from()), step.to());
      }
      assertThat(table).as(context).isEqualTo(after.stream().map(TargetColumn::name).toList());
    }
  }

  private static String name(Random random) {
    return random
        .ints(1 + random.nextInt(3), 0, PIECES.size())
        .mapToObj(PIECES::get)
        .collect(Collectors.joining());
  }

  private static List<TargetColumn> slots(List<String> sources) {
    return IntStream.range(0, sources.size())
        .mapToObj(
            i ->
                new TargetColumn(
                    i + 1, sources.get(i), ValueType.of(ValueType.Kind.TEXT), "", null, 1, 0))
        .toList();
  }

  private static List<TargetColumn> named(List<TargetColumn> slots, LetterCase letterCase) {
    Map<Integer, String> names = ColumnNames.choose(slots, Set.of(), Set.of(), letterCase);
    return slots.stream().map(slot -> slot.named(names.get(slot.id()))).toList();
  }

  private static TableLayout layout(List<TargetColumn> slots) {
    return new TableLayout(
        new QualifiedName("D", "S", "T"), TableMode.REPLICA, false, 1, 1, slots, RowKey.NONE, null);
  }
}
