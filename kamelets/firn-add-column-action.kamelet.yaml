apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-add-column-action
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
    title: Firn Add Column Action
    description: Adds a column that is computed from the row.
    type: object
    required:
      - column
    properties:
      column:
        title: Column
        description: The name of the new column.
        type: string
        example: full_name
      type:
        title: Type
        description: One of text, integer, decimal(P,S), float, boolean, binary, date, time, timestamp, instant or json.
        type: string
        default: "text"
      expression:
        title: Expression
        description: Computes the value. Leave it out if your own step fills the column.
        type: string
        default: ""
      language:
        title: Language
        description: The expression language, simple or jq.
        type: string
        default: "simple"
        enum: [simple, jq]
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: add-column
          "options[column]": "{{column}}"
          "options[type]": "{{type}}"
          "options[expression]": "{{expression}}"
          "options[language]": "{{language}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
