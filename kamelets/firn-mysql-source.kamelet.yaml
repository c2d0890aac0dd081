apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-mysql-source
  annotations:
    camel.apache.org/provider: Firn
    camel.apache.org/catalog.version: "0.1.0"
    camel.apache.org/kamelet.support.level: Preview
    camel.apache.org/kamelet.group: MySQL
    camel.apache.org/kamelet.namespace: Database
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxNiAxNiI+PHBhdGggZD0iTTggMXYxNE0yIDQuNWwxMiA3TTE0IDQuNWwtMTIgNyIgc3Ryb2tlPSIjMjdhIi8+PC9zdmc+"
  labels:
    camel.apache.org/kamelet.type: source
spec:
  definition:
    title: Firn MySQL Source
    description: |-
      Reads an initial snapshot of MySQL tables and then their changes, at least once and in order.

      The body is the row as a map. Changes are not buffered in Kafka, so the server must keep its binlog until the sink has them.
    type: object
    required:
      - name
      - url
    properties:
      name:
        title: Name
        description: A name that no other source has. It identifies the stored position.
        type: string
        example: shop
      url:
        title: URL
        description: The database's URL, as in source.*.url.
        type: string
        example: mysql://firn@db.example.com:3306/shop
      password:
        title: Password
        description: The user's password.
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      tables:
        title: Tables
        description: Patterns of database.table, separated by commas.
        type: string
        default: "*"
      snapshot:
        title: Snapshot
        description: Use never to skip the initial snapshot.
        type: string
        enum: [initial, never]
        default: initial
      binlogFilters:
        title: Binlog filters
        description: Use accept to allow a server with binlog-do-db or binlog-ignore-db, which can hide a TRUNCATE.
        type: string
        enum: [refuse, accept]
        default: refuse
  dependencies:
    - camel:kamelet
    - mvn:dev.firn:firn:0.1.0
  template:
    beans:
      - name: inOrder
        type: "#class:dev.firn.feed.InOrder"
      # A bean keeps the password out of the URI.
      - name: declaration
        type: "#class:dev.firn.wiring.DeclaredSource"
        properties:
          name: "{{name}}"
          url: "{{url}}"
          password: "{{?password}}"
          tables: "{{tables}}"
          snapshot: "{{snapshot}}"
          binlogFilters: "{{binlogFilters}}"
    from:
      uri: "capture:debezium-mysql:{{name}}"
      parameters:
        declaration: "#bean:{{declaration}}"
        pollIntervalMs: 50
      steps:
        - process:
            ref: completeRows
        - process:
            ref: beforeKafka
        - bean:
            beanType: dev.firn.feed.ChangeMessages
            method: of
        # Each starts in order, and none waits for the one before to be confirmed, so that a sink
        # can gather them. The batch goes on once all are done, and fails if one has. With
        # stopOnException, a step that stops one change would drop all that follow it.
        - split:
            simple: "${body}"
            parallelProcessing: true
            executorService: "{{inOrder}}"
            steps:
              - to: kamelet:sink
        # The position, without the rows.
        - setBody:
            simple: "${empty(list)}"
        - process:
            ref: commitToKafka
