apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-mask-action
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
    title: Firn Mask Action
    description: Replaces values with a fixed text. NULL stays NULL.
    type: object
    required:
      - columns
    properties:
      columns:
        title: Columns
        description: The columns to mask, separated by commas.
        type: string
        example: phone, card_number
      with:
        title: Replacement
        description: The replacement text.
        type: string
        default: "***"
      keepLast:
        title: Characters to Keep
        description: How many characters at the end of a longer value stay readable.
        type: integer
        default: 0
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: mask
          "options[columns]": "{{columns}}"
          "options[with]": "{{with}}"
          "options[keepLast]": "{{keepLast}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
