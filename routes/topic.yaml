# From other people's topics to their tables in Snowflake, a row for each record. Made once for each
# topic.* block with `as = raw`, together with load-watch of load.yaml.
- routeTemplate:
    id: topic
    parameters:
      - name: block
      - name: brokers
      - name: group
      - name: database
      - name: tombstones   # keep or drop
    from:
      # One exchange is one batch of records. The clients follow the block's patterns, resume after
      # what Snowflake has committed, and add the dead letters that are to be replayed.
      uri: "kafka:{{block}}"
      parameters:
        brokers: "{{brokers}}"
        groupId: "{{group}}"
        kafkaClientFactory: "#clients-{{block}}"
        # A new topic or loader does not interrupt the partitions that stay where they are.
        partitionAssignor: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
        allowManualCommit: true
        # After any failure, read again. Camel's defaults would skip.
        breakOnFirstError: true
        pollOnError: RECONNECT
        batching: true
        batchingIntervalMs: 0
        maxPollRecords: 5000
        pollTimeoutMs: 100
        fetchMaxBytes: 8388608
        # How soon a new partition is noticed, and a killed loader's partitions are handed on.
        metadataMaxAgeMs: 2000
        sessionTimeoutMs: 10000
        heartbeatIntervalMs: 1000
        shutdownTimeout: 5000
      steps:
        # If the batch fails, `firn status` says why.
        - bean:
            ref: "load-{{block}}"
            method: noteOutcome
        # The short way: no step of yours is in this route, so this reads the records as the split
        # would, and takes them out of the body. In a copy of this file that you give to `run`, it
        # leaves all records.
        - bean:
            ref: "raw-{{block}}"
            method: openBatch
        - split:
            simple: "${body}"
            streaming: true
            stopOnException: true
            steps:
              - filter:
                  simple: "${header.FirnTombstone} == false || '{{tombstones}}' == 'keep'"
                  steps:
                    - doTry:
                        steps:
                          # Now the body is the value as a Jackson tree, whatever its format, and the
                          # headers kafka.TOPIC, kafka.PARTITION and kafka.OFFSET say where it was.
                          - bean:
                              ref: "raw-{{block}}"
                              method: readRecord
                          - bean:
                              ref: "raw-{{block}}"
                              method: keep
                          # Only a record's own fault. If the registry is away, the batch is retried.
                          - doCatch:
                              exception:
                                - dev.firn.buffer.format.UnreadableException
                              steps:
                                - bean:
                                    ref: "raw-{{block}}"
                                    method: setAside
        - bean:
            ref: "raw-{{block}}"
            method: makeRows
        # Before the batch lands, so that a crash cannot lose them.
        - bean:
            ref: "raw-{{block}}"
            method: sendDeadLetters
        - bean:
            ref: "raw-{{block}}"
            method: gatherAppends
        # Snowflake commits some seconds later. The route goes on, and load-watch sees to that.
        - to: "snowflake:{{database}}?waitForCommit=false"
