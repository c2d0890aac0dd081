package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Expected values follow Snowflake's SQL reference. */
class QueryIT {
  private static SqlClient sql;

  @BeforeAll
  static void fill() throws SQLException {
    sql = SqlClient.inNewSchema(SharedStandIn.get());
    sql.run(
        "CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(20) COMMENT 'called', born DATE, tags VARIANT)",
        """
        INSERT INTO people SELECT $1, $2, $3, PARSE_JSON($4) FROM VALUES
          (1, 'Ada', '1815-12-10', '{"likes":["maths","looms"],"home":{"city":"London"},"none":null}'),
          (2, 'Bo', NULL, '{"likes":[],"rate":0.12345678901234567890123,"big":1e3,"a b":1}'),
          (3, NULL, '2000-02-29', NULL)""",
        "CREATE TABLE orders (id INT, person INT, total NUMBER(10,2), at TIMESTAMP_TZ(6))",
        """
        INSERT INTO orders VALUES (1, 1, 10.50, '2024-01-31T23:30:00Z'), (2, 1, 4.5, '2024-02-01 02:00:00+02:00'),
          (3, 2, 0.05, NULL)""",
        "CREATE VIEW spend AS SELECT person, SUM(total) AS total FROM orders GROUP BY person");
  }

  @AfterAll
  static void disconnect() throws SQLException {
    sql.close();
  }

  static Stream<String> answers() {
    return """
        1 / 3, 7 % 3, MOD(-7, 3), 1.5 * 1.5, -(2), 10 - 0.01 → 0.333333,1,-1,2.25,-2,9.99
        ROUND(2.5), ROUND(-1.235, 2), FLOOR(-1.5), CEIL(1.1), ABS(-3), DIV0(1, 0), SIGN(-2) → 3,-1.24,-2,2,3,0.000000,-1
        99999999999999999999999999999999999999 - 1, 2.5::INT, '1e2'::INT → 99999999999999999999999999999999999998,3,100
        'a' || NULL, CONCAT_WS('-', 'a', 1), CONCAT_WS('-', 'a', NULL), GREATEST(1, NULL) → null,a-1,null,null
        IFF(NULL, 1, 2), NVL(NULL, 'x'), NULLIF(1, 1), EQUAL_NULL(NULL, NULL), DECODE(2, 1, 'a', 'b') → 2,x,null,TRUE,b
        LENGTH('é😀'), LEFT('abc', 2), SUBSTR('abc', 0, 2), 'it\\'s', $$a\\b$$, LPAD('1', 3, '0') → 2,ab,ab,it's,a\\b,001
        'Abc' ILIKE 'a%', 'a_' LIKE 'a!_' ESCAPE '!', 'ab' RLIKE 'a', SPLIT_PART('a,b', ',', 2) → TRUE,TRUE,FALSE,b
        MD5('Snowflake'), MD5_NUMBER_LOWER64('Snowflake'), MD5_NUMBER_UPPER64('Snowflake') → edf1439075a83a447fb8b630ddc9c8de,9203306159527282910,17145559544104499780
        HEX_ENCODE('é'), HEX_ENCODE(X'AB', 0), BASE64_ENCODE(X'CAFE'), TO_BINARY('yv4=', 'BASE64'), 'CAFE'::BINARY → C3A9,ab,yv4=,CAFE,CAFE
        TO_CHAR(-1234.5, '$9,999.00'), TO_CHAR(5, '099'), TO_CHAR(0.5, 'FM990.00'), TO_CHAR(255, 'FMXXXX'), TO_CHAR(100, '99'), TO_CHAR(1.50, 'TM9') → -$1,234.50, 005,0.50,FF, ##,1.5
        TO_VARCHAR('2024-01-02 03:04:05.678901'::TIMESTAMP, 'YYYY-MM-DD"T"HH24:MI:SS.FF6'), TO_CHAR('0001-02-03'::DATE) → 2024-01-02T03:04:05.678901,0001-02-03
        TO_CHAR(t, f) = TO_CHAR(t, 'YYYY-MM-DD "%Y" HH24:MI:SS.FF3 FF6 TZH:TZM%') FROM (SELECT DATEADD(year, $1, '1969-12-31 23:59:59.012999Z'::TIMESTAMP_TZ) t, 'YYYY-MM-DD "%Y" HH24:MI:SS.FF3 FF6 TZH:TZM%' f FROM VALUES (0), (-1968), (-1970), (8030), (8031)) → TRUE;TRUE;TRUE;TRUE;TRUE
        MOD($1, 7), -$1 - 0 FROM VALUES (18446744073709551615), (18446744073709551616), (-99999999999999999999999999999999999999), (NULL) → 1,-18446744073709551615;2,-18446744073709551616;-1,99999999999999999999999999999999999999;null,null
        REPLACE(REPLACE($1, 'b', 'x'), ''), REPLACE($1, 'z', NULL), TO_VARCHAR(-0.5::NUMBER(2,2)) FROM VALUES ('abc'), (NULL) → axc,null,-0.50;null,null,-0.50
        TRY_CAST('1_000' AS INT), TRY_CAST('0x10' AS INT), TRY_TO_DATE('2023-02-29'), TRY_TO_NUMBER('1.25', 5, 1) → null,null,null,1.3
        DATEADD(month, 1, '2024-01-31'::DATE), DATEDIFF(day, '2024-01-01 23:00', '2024-01-02 01:00'), DATE_TRUNC(year, DATE '2024-05-05') → 2024-02-29,1,2024-01-01
        DATE_PART(epoch_second, '1970-01-02'::TIMESTAMP), YEAR('2024-05-05'::DATE), DATE '2024-01-01' + INTERVAL '1 day', CURRENT_TIMESTAMP > '2020-01-01' → 86400,2024,2024-01-02,TRUE
        ST_X(TO_GEOMETRY('POINT(0.1234567890123456 1)')), TRY_TO_GEOMETRY('LINESTRING(1 2,1 2)'), ST_SRID(TO_GEOGRAPHY('POINT(1 2)')), TO_GEOMETRY('POLYGON((0 0,1 0,1 1,0 0))') IS NULL → 0.12345678901235,null,4326,FALSE
        'NaN'::FLOAT, '-inf'::FLOAT::VARCHAR, 0.1::FLOAT, 1e300, 'yes'::BOOLEAN → NaN,-inf,0.1,1e+300,TRUE
        TO_JSON(OBJECT_CONSTRUCT('b', 1, 'a', [1, 'x'], 'c', NULL)), ARRAY_SIZE([1, 2]), TYPEOF(PARSE_JSON('1.5')) → {"a":[1,"x"],"b":1},2,DECIMAL
        tags:home.city::STRING, tags:likes[1], tags['none'], tags:none IS NULL, tags:none::INT, tags:absent FROM people WHERE id = 1 → London,"looms",null,FALSE,null,null
        IS_NULL_VALUE(tags:none), tags:absent IS NULL, tags:HOME IS NULL FROM people WHERE id = 1 → TRUE,TRUE,TRUE
        tags:rate, tags:rate::NUMBER(38,23), TYPEOF(tags:big), tags:"a b" FROM people WHERE id = 2 → 0.12345678901234567890123,0.12345678901234567890123,DOUBLE,1
        v:a = w:a, v:a::VARCHAR = '\\u001f\\0/"é\\n', v:n FROM (SELECT PARSE_JSON($1) v, PARSE_JSON(REPLACE($1, '{', '{"f":0.5,')) w FROM VALUES ($${"a":"\\u001f\\u0000/\\"é\\n","n":-99999999999999999999999999}$$)) → TRUE,TRUE,-99999999999999999999999999
        v:a::VARCHAR, v:b::VARCHAR, v:c::VARCHAR, v:d::VARCHAR, v:e::BOOLEAN FROM (SELECT PARSE_JSON($1) v FROM VALUES ('{"a":"","b":[1],"c":null,"e":true}'), ('{"a":"","b":[1],"c":null,"e":true,"f":0.5}')) → ,[1],null,null,TRUE;,[1],null,null,TRUE
        v:a::INT, COUNT(*) FROM (SELECT PARSE_JSON('{"a":1}') v FROM VALUES (1), (2)) GROUP BY v:a → 1,2
        v:"0", v[0] FROM (SELECT PARSE_JSON('[7]') v) → null,7
        p.id, f.index, f.value::STRING FROM people p, LATERAL FLATTEN(input => p.tags:likes) f ORDER BY 2 → 1,0,maths;1,1,looms
        COUNT(*) FROM people, LATERAL FLATTEN(input => tags, path => 'likes', outer => TRUE) → 4
        key FROM TABLE(FLATTEN(PARSE_JSON('{"b":1,"a":2}'))) ORDER BY key → a;b
        name FROM people ORDER BY name DESC → null;Bo;Ada
        id FROM people ORDER BY born LIMIT 2 OFFSET 1 → 3;2
        name, COUNT(o.id), SUM(total), AVG(total) FROM people p LEFT JOIN orders o ON person = p.id GROUP BY 1 ORDER BY 1 → Ada,2,15.00,7.50000000;Bo,1,0.05,0.05000000;null,0,null,null
        person, SUM(total) FROM orders GROUP BY ROLLUP (person) ORDER BY 1 → 1,15.00;2,0.05;null,15.05
        id FROM people WHERE (id, name) IN ((1, 'Bo'), (2, 'Bo')) AND name ILIKE ANY ('a%', 'b%') → 2
        TRY_TO_BINARY('y!4=', 'BASE64'), TO_BINARY('yg==', 'BASE64'), LENGTH(TO_BINARY('', 'BASE64')) → null,CA,0
        person, COUNT(*) n FROM orders GROUP BY ALL HAVING n > 1 → 1,2
        LISTAGG(name, '+') WITHIN GROUP (ORDER BY id DESC), COUNT(DISTINCT name), MAX_BY(id, name), BITXOR_AGG(id + 1) FROM people → Bo+Ada,2,2,5
        ARRAY_AGG(id) WITHIN GROUP (ORDER BY id), MEDIAN(id), COUNT_IF(id > 1) FROM people → [1,2,3],2.000,2
        tags:home.city::STRING city, COUNT(*) FROM people GROUP BY city ORDER BY city → London,1;null,2
        id FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY person ORDER BY total) = 1 ORDER BY id → 2;3
        LAST_VALUE(id) OVER (ORDER BY id), LAG(id) OVER (ORDER BY id), SUM(id) OVER (ORDER BY id) FROM orders ORDER BY id → 3,null,1;3,1,3;3,2,6
        id, (SELECT MAX(total) FROM orders WHERE person = p.id) FROM people p WHERE EXISTS (SELECT 1 FROM spend WHERE person = p.id) ORDER BY 1 → 1,10.50;2,0.05
        id FROM people WHERE id NOT IN (SELECT person FROM orders) UNION ALL SELECT 9.5 ORDER BY 1 → 3.0;9.5
        * FROM (WITH big AS (SELECT * FROM spend WHERE total BETWEEN 1 AND 99) SELECT name, total FROM big JOIN people ON id = person) → Ada,15.00
        * EXCLUDE (born, tags, at) FROM people JOIN orders USING (id) WHERE id = 2 → 2,Bo,1,4.50
        at::DATE, TO_CHAR(at, 'HH24:MI') FROM orders WHERE at >= '2024-02-01' → 2024-02-01,00:00
        (SELECT COUNT(*) FROM people SAMPLE (2 ROWS)), (SELECT COUNT(p.id) FROM people p TABLESAMPLE BERNOULLI (100) SEED (1)), (SELECT COUNT(*) FROM people SAMPLE (0)) → 2,3,0
        data_type, numeric_scale, is_nullable FROM information_schema.columns WHERE table_schema = CURRENT_SCHEMA() AND table_name = 'PEOPLE' ORDER BY ordinal_position → NUMBER,0,NO;TEXT,null,YES;DATE,null,YES;VARIANT,null,YES
        table_name, table_type, row_count FROM information_schema.tables WHERE table_schema = CURRENT_SCHEMA() ORDER BY 1 → ORDERS,BASE TABLE,3;PEOPLE,BASE TABLE,3;SPEND,VIEW,null
        """
        .lines();
  }

  @ParameterizedTest
  @MethodSource
  void answers(String line) throws SQLException {
    String[] parts = line.split(" → ", 2);
    assertThat(sql.run("SELECT " + parts[0])).isEqualTo(parts[1]);
  }

  static Stream<String> refuses() {
    return """
        1003 SELECT DISTINCT ON (id) id FROM people
        1003 SELECT tags ->> 'a' FROM people
        1003 SELECT COUNT(*) FILTER (WHERE id > 1) FROM people
        1003 INSERT INTO orders (id) VALUES (1) ON CONFLICT DO NOTHING
        1003 INSERT INTO orders (id) VALUES (1) RETURNING id
        1003 SELECT id FROM people QUALIFY id = 1
        1003 SELECT * FROM people SAMPLE SYSTEM (2 ROWS)
        1003 MERGE INTO orders USING people ON FALSE WHEN NOT MATCHED BY SOURCE THEN DELETE
        1003 MERGE INTO orders USING people ON FALSE WHEN MATCHED THEN DELETE WHEN MATCHED AND TRUE THEN DELETE
        1003 CREATE TABLE t ("CURRENT_DATE" INT)
        1003 CREATE TABLE t (select INT)
        2 FROM people
        2 PRAGMA version
        2 COPY people TO 'people.csv'
        2 CREATE SEQUENCE k
        2140 SELECT STRING_AGG(name, ',') FROM people
        2040 SELECT 1::HUGEINT
        2003 SELECT * FROM "people"
        2003 SELECT * FROM nowhere.people
        904 SELECT "id" FROM people
        904 SELECT rowid FROM people
        2028 SELECT id FROM people, orders
        979 SELECT name, COUNT(*) FROM people
        2061 SELECT ROW_NUMBER() OVER () FROM people
        1065 SELECT TRY_CAST(tags AS INT) FROM people
        2002 CREATE TABLE people (id INT)
        2023 UPDATE people SET tags = 'text'
        2014 INSERT INTO people (id, tags) VALUES (9, PARSE_JSON('1'))
        2020 INSERT INTO people VALUES (9)
        100051 SELECT id / 0 FROM people
        100038 SELECT name::INT FROM people
        100040 SELECT 'infinity'::DATE
        100108 SELECT '24:00:00'::TIME
        100069 SELECT PARSE_JSON('{"a":1,"a":2}')
        100072 INSERT INTO people (name) VALUES ('no id')
        100078 UPDATE people SET name = REPEAT('x', 21)
        100046 UPDATE orders SET total = 100000000
        100046 SELECT 99999999999999999999999999999999999999 + id FROM people
        90150 SELECT (SELECT id FROM people)
        1003 SELECT TO_GEOGRAPHY('POINT(1 2)') = TO_GEOGRAPHY('POINT(1 2)')
        1003 SELECT COUNT(*) FROM people GROUP BY TO_GEOMETRY(name)
        1007 SELECT TO_GEOGRAPHY('POINT(1 2)')::VARIANT
        1007 SELECT CAST(NULL AS GEOGRAPHY)
        1007 SELECT [1, 2]::VECTOR(FLOAT, 2)::VARIANT
        100071 SELECT [1, 2]::VECTOR(FLOAT, 3)
        100217 SELECT TO_GEOGRAPHY('POINT(1 91)')
        """
        .lines();
  }

  @ParameterizedTest
  @MethodSource
  void refuses(String line) {
    String[] parts = line.split(" ", 2);
    sql.refuses(Integer.parseInt(parts[0]), parts[1]);
  }

  @Test
  void showsAndDescribes() throws SQLException {
    assertThat(sql.run("DESCRIBE TABLE people"))
        .startsWith("ID,NUMBER(38,0),COLUMN,N,null,Y,")
        .contains("NAME,VARCHAR(20),COLUMN,Y", "called");
    assertThat(sql.run("SHOW TABLES LIKE 'peo%'")).contains("PEOPLE").doesNotContain("ORDERS");
    assertThat(sql.run("SHOW COLUMNS IN TABLE orders"))
        .contains("TOTAL,{\"type\":\"FIXED\",\"precision\":10,\"scale\":2");
    assertThat(sql.run("SHOW PRIMARY KEYS IN TABLE people")).endsWith("PEOPLE,ID,1");
    assertThat(sql.run("SHOW VIEWS")).contains("SPEND");
    assertThat(sql.run("SHOW SCHEMAS")).contains("PUBLIC", "INFORMATION_SCHEMA");
    assertThat(sql.run("SHOW WAREHOUSES")).startsWith("FIRN_WH,");
  }
}
