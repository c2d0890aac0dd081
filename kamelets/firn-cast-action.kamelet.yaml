apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-cast-action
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
    title: Firn Cast Action
    description: Converts columns to another type, rounding numbers half up. A row that cannot be converted goes to the dead-letter queue.
    type: object
    required:
      - columns
      - type
    properties:
      columns:
        title: Columns
        description: The columns to cast, separated by commas.
        type: string
        example: price
      type:
        title: Type
        description: One of text, integer, decimal(P,S), float, boolean, binary, date, time, timestamp, instant or json.
        type: string
        example: decimal(10,2)
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: cast
          "options[columns]": "{{columns}}"
          "options[type]": "{{type}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
