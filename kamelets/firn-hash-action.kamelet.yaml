apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-hash-action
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
    title: Firn Hash Action
    description: Replaces values with the HMAC-SHA-256 of their text, in hexadecimal, so that equal values still join. NULL stays NULL.
    type: object
    required:
      - columns
      - secret
    properties:
      columns:
        title: Columns
        description: The columns to hash, separated by commas.
        type: string
        example: email
      secret:
        title: Secret
        description: The HMAC key, at least 16 characters long. Give it as a placeholder.
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
  dependencies:
    - "camel:kamelet"
  template:
    beans:
      - name: firnAction
        type: "#class:dev.firn.transform.ActionStep"
        properties:
          kind: hash
          "options[columns]": "{{columns}}"
          "options[secret]": "{{secret}}"
    from:
      uri: kamelet:source
      steps:
        - process:
            ref: "{{firnAction}}"
