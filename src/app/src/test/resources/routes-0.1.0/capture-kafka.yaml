# From the topics of someone else's Debezium to Firn's own. Made once for each topic.* block with
# `as = debezium`.
- routeTemplate:
    id: capture-kafka
    parameters:
      - name: source
    from:
      # One exchange is one batch of changes, typed and numbered like those of a database.
      uri: "capture:topics:{{source}}"
      steps:
        # Marks the values that Debezium could not supply for a new row.
        - process:
            ref: completeRows
        # Your routes from before-kafka:TABLES run here; see docs/extending.md.
        - process:
            ref: beforeKafka
        # The changes and the topics' offsets, in one Kafka transaction.
        - process:
            ref: commitToKafka
