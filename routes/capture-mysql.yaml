# From MySQL to Kafka. Made once for each source.
- routeTemplate:
    id: capture-mysql
    parameters:
      - name: source
    from:
      # One exchange is one batch of changes: from the log, from a snapshot, or both.
      # The options are camel-debezium-mysql's. Firn adds the connection from the settings.
      uri: "capture:debezium-mysql:{{source}}"
      parameters:
        maxBatchSize: 8192
        # What waits here outlives garbage collections, so more than a batch or two only costs time.
        maxQueueSize: 16384
        maxQueueSizeInBytes: 8388608
        pollIntervalMs: 50
      # The body is a list of changes, a CaptureBatch, whose class names its phase.
      steps:
        # Reads by key the few values that the log leaves out and the warehouse cannot supply.
        # Sequenced -> Completed
        - process:
            ref: completeRows
        # Your routes from before-kafka:TABLES run here; see docs/extending.md.
        # Completed -> Transformed
        - process:
            ref: beforeKafka
        # The changes and the source's position, in one Kafka transaction. If the exchange fails
        # or never gets here, capture starts again from the last position that Kafka has.
        # Transformed -> Committed
        - process:
            ref: commitToKafka
