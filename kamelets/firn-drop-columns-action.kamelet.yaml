apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-drop-columns-action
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
    title: Firn Drop Columns Action
    description: Drops columns.
    type: object
    required:
      - columns
    properties:
      columns:
        title: Columns
        description: The columns to drop, separated by commas.
        type: string
        example: notes, password_hash
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: drop-columns
          "options[columns]": "{{columns}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
