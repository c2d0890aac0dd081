apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-kafka-sink
  annotations:
    camel.apache.org/provider: Firn
    camel.apache.org/catalog.version: "0.1.0"
    camel.apache.org/kamelet.support.level: Preview
    camel.apache.org/kamelet.group: Kafka
    camel.apache.org/kamelet.namespace: Kafka
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxNiAxNiI+PHBhdGggZD0iTTggMXYxNE0yIDQuNWwxMiA3TTE0IDQuNWwtMTIgNyIgc3Ryb2tlPSIjMjdhIi8+PC9zdmc+"
  labels:
    camel.apache.org/kamelet.type: sink
spec:
  definition:
    title: Firn Kafka Sink
    description: |-
      Writes to a topic on Firn's Kafka cluster, and waits for the acknowledgement.

      A map or a list is written as JSON. The header FirnKey is the record's key, and the other Firn headers are sent too.
    type: object
    required:
      - topic
    properties:
      topic:
        title: Topic
        description: The topic's name.
        type: string
        example: audit.deletes
  dependencies:
    - camel:kamelet
    - mvn:dev.firn:firn:0.1.0
  template:
    from:
      uri: kamelet:source
      steps:
        - to:
            uri: "feed:topic"
            parameters:
              names: "{{topic}}"
