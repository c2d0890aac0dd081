package dev.firn.source.postgres.value;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PostgresValuesTest {

  @Test
  void geometryLosesItsSridToAFieldOfItsOwn() {
    String point = "000000000000f03f0000000000000040";
    PgType geometry = PgType.of(PgType.Form.GEOMETRY, -1);
    assertThat(PostgresValues.parse(geometry, "0101000020E6100000" + point))
        .isEqualTo("{\"wkb\":\"0101000000" + point + "\",\"srid\":4326}");
    assertThat(PostgresValues.parse(geometry, "0101000000" + point))
        .isEqualTo("{\"wkb\":\"0101000000" + point + "\",\"srid\":0}");
  }
}
