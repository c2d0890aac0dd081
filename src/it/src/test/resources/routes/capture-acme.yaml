# AcmeEngine's route. It has no Camel component, so it borrows another's options.
- routeTemplate:
    id: capture-acme
    parameters:
      - name: source
    from:
      uri: "capture:debezium-mysql:{{source}}"
      parameters:
        maxBatchSize: 8192
        maxQueueSize: 32768
        maxQueueSizeInBytes: 33554432
        pollIntervalMs: 50
      steps:
        - process:
            ref: completeRows
        - process:
            ref: beforeKafka
        - process:
            ref: commitToKafka
