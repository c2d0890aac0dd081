apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-filter-action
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
    title: Firn Filter Action
    description: Copies only the rows that match a condition. A row that stops matching is deleted from the copy.
    type: object
    required:
      - condition
    properties:
      condition:
        title: Condition
        description: The condition that a row must match.
        type: string
        example: "${body[country]} == 'DE'"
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
          kind: filter
          "options[condition]": "{{condition}}"
          "options[language]": "{{language}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
