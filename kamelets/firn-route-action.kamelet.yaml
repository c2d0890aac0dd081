apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-route-action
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
    title: Firn Route Action
    description: Sends the rows that match a condition to another table with the same columns. The first matching action wins.
    type: object
    required:
      - table
      - condition
    properties:
      table:
        title: Table
        description: The other table, in the same schema. A * stands for the source table's name.
        type: string
        example: orders_eu
      condition:
        title: Condition
        description: The condition that a row must match.
        type: string
        example: "${body[region]} == 'EU'"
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
          kind: route
          "options[table]": "{{table}}"
          "options[condition]": "{{condition}}"
          "options[language]": "{{language}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
