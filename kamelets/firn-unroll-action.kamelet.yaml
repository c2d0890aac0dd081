apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-unroll-action
  annotations:
    camel.apache.org/provider: Firn
    camel.apache.org/catalog.version: "0.1.0"
    camel.apache.org/kamelet.support.level: Preview
    camel.apache.org/kamelet.group: Actions
    camel.apache.org/kamelet.namespace: Transformation
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxNiAxNiI+PHBhdGggZD0iTTggMXYxNE0yIDQuNWwxMiA3TTE0IDQuNWwtMTIgNyIgc3Ryb2tlPSIjMjdhIi8+PC9zdmc+"
  labels:
    camel.apache.org/kamelet.type: action
spec:
  definition:
    title: Firn Unroll Action
    description: Flattens an array into a child table with one row per element, keyed by the parent's key and a position from 0.
    type: object
    required:
      - column
      - table
    properties:
      column:
        title: Column
        description: An array, or a column that holds one as JSON.
        type: string
        example: lines
      table:
        title: Table
        description: The child table, in the same schema. A * stands for the source table's name.
        type: string
        example: order_lines
      fields:
        title: Fields
        description: "The fields of each element that become columns, such as: sku text, price decimal(10,2)."
        type: string
        default: ""
      type:
        title: Type
        description: Without fields, the type of the column named value, which holds the element.
        type: string
        default: "json"
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: unroll
          "options[column]": "{{column}}"
          "options[table]": "{{table}}"
          "options[fields]": "{{fields}}"
          "options[type]": "{{type}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
