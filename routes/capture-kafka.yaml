# From the topics of someone else's Debezium to Firn's own. Made once for each topic.* block with
# `as = debezium`.
- routeTemplate:
    id: capture-kafka
    parameters:
      - name: source
    from:
      # One exchange is one batch of changes, typed and numbered like those of a database.
      uri: "capture:topics:{{source}}"
      # The body is a list of changes, a CaptureBatch, whose class names its phase.
      steps:
        # Marks the values that Debezium could not supply for a new row.
        # Sequenced -> Completed
        - process:
            ref: completeRows
        # Your routes from before-kafka:TABLES run here; see docs/extending.md.
        # Completed -> Transformed
        - process:
            ref: beforeKafka
        # The changes and the topics' offsets, in one Kafka transaction.
        # Transformed -> Committed
        - process:
            ref: commitToKafka
