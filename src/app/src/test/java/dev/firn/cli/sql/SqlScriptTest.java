package dev.firn.cli.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SqlScriptTest {
  private static final List<String> STATEMENTS =
      List.of(
          "SELECT 'a;b', 'it''s;', 'it\\'s;', '\\\\'",
          "SELECT \"a;\"\"b\" -- one; isn't two\r\n FROM T",
          "EXECUTE IMMEDIATE $$ BEGIN SELECT 1; SELECT '; END $$",
          "SELECT A$$B /* ; */, $1 FROM T",
          "PUT file:///tmp/a.csv @S",
          "SELECT '--', '/*', 'Tromsø\n;'");
  private static final List<String> GAPS =
      List.of(";", " ;\r\n", ";;", "; -- it's; so\n", " /* ; */ ; // \"\n");

  @Test
  void aScriptIsCutIntoTheStatementsThatItWasMadeOf() {
    Random random = new Random(1);
    for (int run = 0; run < 300; run++) {
      List<String> statements = new ArrayList<>();
      StringBuilder script = new StringBuilder();
      for (int i = random.nextInt(5); i >= 0; i--) {
        String statement = STATEMENTS.get(random.nextInt(STATEMENTS.size()));
        statements.add(statement);
        boolean isEnded = i > 0 || random.nextBoolean();
        script.append(statement).append(isEnded ? GAPS.get(random.nextInt(GAPS.size())) : "");
      }
      assertThat(SqlScript.split(script.toString())).as("%s", script).isEqualTo(statements);
    }
  }

  @Test
  void aLongTextFitsTheStack() {
    String statement = "SELECT '" + "a\\n;".repeat(500_000) + "', $$" + ";".repeat(500_000) + "$$";
    assertThat(SqlScript.split(statement + ";")).containsExactly(statement);
  }
}
