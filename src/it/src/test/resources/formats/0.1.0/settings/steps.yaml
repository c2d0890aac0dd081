- from:
    uri: before-kafka:erp.plant.parts
    steps:
      - kamelet: {name: firn-mask-action, parameters: {columns: pin}}
- from:
    uri: before-snowflake:erp.plant.parts
    steps:
      - setBody:
          jq: "if .name then .name |= ascii_upcase else . end"
