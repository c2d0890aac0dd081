apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-changes-source
  annotations:
    camel.apache.org/provider: Firn
    camel.apache.org/catalog.version: "0.1.0"
    camel.apache.org/kamelet.support.level: Preview
    camel.apache.org/kamelet.group: Kafka
    camel.apache.org/kamelet.namespace: Kafka
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxNiAxNiI+PHBhdGggZD0iTTggMXYxNE0yIDQuNWwxMiA3TTE0IDQuNWwtMTIgNyIgc3Ryb2tlPSIjMjdhIi8+PC9zdmc+"
  labels:
    camel.apache.org/kamelet.type: source
spec:
  definition:
    title: Firn Changes Source
    description: |-
      Reads the changes that Firn has captured from Kafka, at least once and in order for each key.

      The body is the row as a map.
    type: object
    required:
      - tables
      - group
    properties:
      tables:
        title: Tables
        description: A pattern of source.schema.table, with no wildcard in the source's name.
        type: string
        example: shop.public.*
      group:
        title: Group
        description: Names the consumer group. Readers in one group share the work.
        type: string
        example: audit
  dependencies:
    - camel:kamelet
    - mvn:dev.firn:firn:0.1.0
  template:
    beans:
      - name: inOrder
        type: "#class:dev.firn.feed.InOrder"
    from:
      uri: "feed:changes"
      parameters:
        names: "{{tables}}"
        group: "{{group}}"
      steps:
        # Each starts in order, and none waits for the one before to be confirmed, so that a sink
        # can gather them. The batch goes on once all are done, and fails if one has. With
        # stopOnException, a step that stops one change would drop all that follow it.
        - split:
            simple: "${body}"
            parallelProcessing: true
            executorService: "{{inOrder}}"
            steps:
              - to: kamelet:sink
