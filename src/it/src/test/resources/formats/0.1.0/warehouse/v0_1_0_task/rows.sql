INSERT INTO "DEPOT"."ITEMS"
SELECT "ID"::VARCHAR::NUMBER(38,0), "SIZE"::VARCHAR(16777216), "N"::VARCHAR::NUMBER(38,0), "_FIRN_SEQ"::VARCHAR::NUMBER(38,0), "_FIRN_OP"::VARCHAR(16777216), "_FIRN_CHANGED_AT"::VARCHAR::TIMESTAMP_TZ(6), "_FIRN_APPLIED_AT"::VARCHAR::TIMESTAMP_TZ(6), PARSE_JSON("_FIRN_OVERFLOW"::VARCHAR)::OBJECT
FROM (VALUES
  ('1', 'small', '10', '1798519975787000003', 'r', '2026-12-29 04:53:02.331026 Z', '2026-12-29 04:53:26.316463 Z', NULL),
  ('2', 'small', '20', '1798519975787000004', 'r', '2026-12-29 04:53:02.331026 Z', '2026-12-29 04:53:26.316463 Z', NULL)
) v ("ID", "SIZE", "N", "_FIRN_SEQ", "_FIRN_OP", "_FIRN_CHANGED_AT", "_FIRN_APPLIED_AT", "_FIRN_OVERFLOW");

INSERT INTO "V0_1_0"."APPLY_STATE"
SELECT "SOURCE"::VARCHAR(16777216), "TABLE_KEY"::VARCHAR(16777216), "FORMAT"::VARCHAR::NUMBER(38,0), "REVISION"::VARCHAR::NUMBER(38,0), "SOURCE_TABLE"::VARCHAR(16777216), "TARGET"::VARCHAR(16777216), "STATE"::VARCHAR(16777216), "NOTE"::VARCHAR(16777216), "MOVES"::VARCHAR::BOOLEAN, "SOURCE_TIME"::VARCHAR::TIMESTAMP_TZ(6), "DETAIL"::VARCHAR(16777216)
FROM (VALUES
  ('stock', '*', '1', '2', NULL, NULL, NULL, NULL, 'false', '2026-12-29 04:53:24.167282 Z', '{"sourceTime":"2026-12-29T04:53:24.167282Z"}'),
  ('stock', 'stock.depot.items', '1', '2', 'stock.depot.items', 'V0_1_0_TASK.DEPOT.ITEMS', 'current', NULL, 'true', '2026-12-29 04:53:24.167282 Z', '{"table":{"source":"stock","schema":"depot","table":"items"},"standing":{"layout":{"target":{"database":"V0_1_0_TASK","schema":"DEPOT","name":"ITEMS"},"mode":"REPLICA","adopted":false,"lineage":1798519975787000001,"version":1798519975787000001,"slots":[{"id":1,"sourceName":"id","type":{"kind":"INTEGER","precision":0,"scale":0},"name":"ID","overflowKey":"ID","since":1798519975787000001,"until":0},{"id":2,"sourceName":"size","type":{"kind":"TEXT","precision":0,"scale":0},"name":"SIZE","overflowKey":"SIZE","since":1798519975787000001,"until":0},{"id":3,"sourceName":"n","type":{"kind":"INTEGER","precision":0,"scale":0},"name":"N","overflowKey":"N","since":1798519975787000001,"until":0}],"key":{"ids":[1],"wholeRow":false,"nullable":false,"since":0},"shard":null},"renames":{"before":[],"steps":[]},"epoch":1798519975787000000,"watermark":1798519975787000012,"records":2,"baseline":1798519975787000002,"sourceTime":"2026-12-29T04:53:24.167282Z","overflows":0,"purgeable":{"seq":0,"at":"1970-01-01T00:00:00Z","purged":0}},"freshness":{"target":"V0_1_0_TASK.DEPOT.ITEMS","state":"current","note":null,"moves":true,"sourceTime":"2026-12-29T04:53:24.167282Z"},"group":null}')
) v ("SOURCE", "TABLE_KEY", "FORMAT", "REVISION", "SOURCE_TABLE", "TARGET", "STATE", "NOTE", "MOVES", "SOURCE_TIME", "DETAIL");

INSERT INTO "V0_1_0"."LOG_STOCK_DEPOT_ITEMS_E7AF24A1"
SELECT "SEQ"::VARCHAR::NUMBER(38,0), "OP"::VARCHAR(16777216), "CHANGED_AT"::VARCHAR::TIMESTAMP_TZ(6), "TX"::VARCHAR(16777216), "POSITION"::VARCHAR(16777216), "SCHEMA_VERSION"::VARCHAR::NUMBER(38,0), "ROW_KEY"::VARCHAR(16777216), PARSE_JSON("DATA"::VARCHAR)::VARIANT, PARSE_JSON("BEFORE"::VARCHAR)::VARIANT, "PARTIAL"::VARCHAR::BOOLEAN, "OVERFLOWS"::VARCHAR::NUMBER(38,0)
FROM (VALUES
  ('1798519975787000019', 'u', '2026-12-29 04:53:33.771219 Z', 'a0478506-0343-11f2-85db-02fc00000001:6', 'binlog.000001:1461', '1798519975787000001', '1:1', '{"c1":"1","c2":"small","c3":"11"}', NULL, 'false', '0'),
  ('1798519975787000020', 'c', '2026-12-29 04:53:33.779972 Z', 'a0478506-0343-11f2-85db-02fc00000001:7', 'binlog.000001:1769', '1798519975787000001', '1:3', '{"c1":"3","c2":"large","c3":"30"}', NULL, 'false', '0')
) v ("SEQ", "OP", "CHANGED_AT", "TX", "POSITION", "SCHEMA_VERSION", "ROW_KEY", "DATA", "BEFORE", "PARTIAL", "OVERFLOWS");

