# Lands the changes in Snowflake. The pods share the topics' partitions.
apiVersion: camel.apache.org/v1
kind: Integration
metadata:
  name: firn-load
  labels:
    app.kubernetes.io/part-of: firn
spec:
  replicas: 2
  serviceAccountName: firn-snowflake-writer
  traits:
    container:
      image: firn
      port: 8080
      portName: http
      # Declares the port, which the PodMonitor finds by its name.
      expose: true
      # Camel K's default of false would win over the pod's.
      runAsNonRoot: true
      requestCPU: 500m
      limitCPU: "2"
      requestMemory: 1Gi
      limitMemory: 1Gi
    security-context:
      runAsNonRoot: true
      runAsUser: 10001
    deployment:
      strategy: RollingUpdate
      progressDeadlineSeconds: 300
    # Where Knative is installed, it would stop a pod that gets no requests.
    knative-service:
      enabled: false
    environment:
      vars:
        - FIRN_ONLY=load
    mount:
      configs:
        - configmap:firn-settings
        - secret:firn-shared
        - secret:firn-snowflake
    health:
      enabled: true
      startupProbeEnabled: true
      startupProbe: /health/live
      startupPort: 8080
      startupFailureThreshold: 30
      livenessProbeEnabled: true
      livenessProbe: /health/live
      livenessPort: 8080
      readinessProbe: /health/ready
      readinessPort: 8080
    owner:
      targetLabels:
        - app.kubernetes.io/part-of
  # The routes of this stage. Edit one and apply this file, and the pods run yours; see
  # docs/deploying.md#editing-the-routes. With the language yaml, an operator before 2.11 would
  # refuse Firn's own endpoints.
  sources:
    - name: load.yaml
      language: firn
      content: |
        # From Kafka to the change logs in Snowflake. Made once for each source.
        - routeTemplate:
            id: load
            parameters:
              - name: source
              - name: topics   # a pattern for the topics of the source's tables
              - name: brokers
              - name: group
              - name: database
            from:
              # One exchange is one batch of records, from any number of tables.
              uri: "kafka:{{topics}}"
              parameters:
                brokers: "{{brokers}}"
                topicIsPattern: true
                groupId: "{{group}}"
                kafkaClientFactory: "#clients-{{source}}"
                # Resume after what Snowflake has committed, whatever the group's offsets say.
                offsetRepository: "#landed-{{source}}"
                allowManualCommit: true
                # After any failure, read again. Camel's defaults would skip.
                breakOnFirstError: true
                pollOnError: RECONNECT
                # Firn's clients gather about 2,000 records or 4 MB, and hand them to Camel as one record.
                batching: true
                maxPollRecords: 1
                pollTimeoutMs: 100
                fetchMaxBytes: 8388608
                # The system's own, which grows as needed.
                receiveBufferBytes: -1
                # How soon a new table's topic is noticed, and a killed loader's partitions are handed on.
                metadataMaxAgeMs: 1000
                sessionTimeoutMs: 10000
                heartbeatIntervalMs: 1000
                shutdownTimeout: 5000
              steps:
                # If the batch fails, `firn status` says why.
                - bean:
                    ref: "load-{{source}}"
                    method: noteOutcome
                # Now the body is the batch's records, each with its schema. From here on the batch is also
                # the exchange property FirnBatch, so a step of yours may replace the body between the end
                # of the split and gatherCopies.
                - bean:
                    ref: "batch-{{source}}"
                    method: findSchemas
                # The short way. Where no step of yours could see a record, this makes the row that the split
                # would, straight from the record's bytes, and takes the record out of the body. It leaves
                # whatever is unusual, and every record of a table with a before-snowflake: route. In a copy
                # of this file that you give to `run`, it leaves all records.
                - bean:
                    ref: "batch-{{source}}"
                    method: mapPlainRecords
                # Record by record, and in order. These steps only shape a row; none of them does I/O.
                - split:
                    simple: "${body}"
                    streaming: true
                    stopOnException: true
                    steps:
                      - doTry:
                          steps:
                            # Now the body is the row as a map, and the headers FirnSource, FirnSchema,
                            # FirnTable and FirnOp say what happened to it.
                            - process:
                                ref: decodeChange
                            # Your routes from before-snowflake:TABLES run here; see docs/extending.md.
                            - process:
                                ref: "beforeSnowflake-{{source}}"
                            # Each branch makes the row into its operation's entry for the change log.
                            - choice:
                                when:
                                  # Read by a snapshot, or inserted. A column that is absent is null.
                                  - simple: "${header.FirnOp} == 'r' || ${header.FirnOp} == 'c'"
                                    steps:
                                      - process:
                                          ref: wholeRow
                                  # Updated. A column that is absent keeps its value.
                                  - simple: "${header.FirnOp} == 'u'"
                                    steps:
                                      - process:
                                          ref: presentColumns
                                  # Deleted. The values only say which row goes.
                                  - simple: "${header.FirnOp} == 'd'"
                                    steps:
                                      - process:
                                          ref: deletion
                                  # Truncated. The entry has neither key nor values.
                                  - simple: "${header.FirnOp} == 't'"
                                    steps:
                                      - process:
                                          ref: truncation
                            # Checks each value against its column. One that does not fit is kept as text.
                            - process:
                                ref: mapTypes
                            # The record lands as a stub. Unless your step skipped it, it is a dead letter too.
                            - doCatch:
                                exception:
                                  - java.lang.Exception
                                steps:
                                  - process:
                                      ref: setAside
                # Before the batch lands, so that a crash cannot lose them. Now the body is what will land.
                - bean:
                    ref: "batch-{{source}}"
                    method: sendDeadLetters
                # Rows that a branch above has copied to a further table, with the step copyRow.
                - bean:
                    ref: "batch-{{source}}"
                    method: gatherCopies
                - filter:
                    simple: "${body.size()} > 0"
                    steps:
                      - to: "snowflake:{{database}}?waitForCommit=false"
                - bean:
                    ref: "batch-{{source}}"
                    method: gatherAppends
                # Snowflake commits some seconds later. The route goes on, and load-watch sees to that.
                - to: "snowflake:{{database}}?waitForCommit=false"

        # Tells apply what Snowflake has committed, and starts the load route over if rows went missing.
        - routeTemplate:
            id: load-watch
            parameters:
              - name: source
            from:
              uri: "scheduler:load-watch-{{source}}"
              parameters:
                delay: 200
              steps:
                - bean:
                    ref: "load-{{source}}"
                    method: watch
