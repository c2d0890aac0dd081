# Reads the sources. A slot has one reader, so there is one pod, and no overlap in an update.
apiVersion: camel.apache.org/v1
kind: Integration
metadata:
  name: firn-capture
  labels:
    app.kubernetes.io/part-of: firn
spec:
  replicas: 1
  serviceAccountName: firn-source-reader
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
      strategy: Recreate
      progressDeadlineSeconds: 300
    # Where Knative is installed, it would stop a pod that gets no requests.
    knative-service:
      enabled: false
    environment:
      vars:
        - FIRN_ONLY=capture
    mount:
      configs:
        - configmap:firn-settings
        - secret:firn-shared
        - secret:firn-sources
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
    - name: capture-postgres.yaml
      language: firn
      content: |
        # From PostgreSQL to Kafka. Made once for each source.
        - routeTemplate:
            id: capture-postgres
            parameters:
              - name: source
            from:
              # One exchange is one batch of changes: from the log, from a snapshot, or both.
              # The options are camel-debezium-postgres's. Firn adds the connection from the settings.
              uri: "capture:debezium-postgres:{{source}}"
              parameters:
                maxBatchSize: 8192
                # What waits here outlives garbage collections, so more than a batch or two only costs time.
                maxQueueSize: 16384
                maxQueueSizeInBytes: 16777216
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
    - name: capture-mysql.yaml
      language: firn
      content: |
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
    - name: ingest.yaml
      language: firn
      content: |
        # From HTTP to Kafka. Made once for each ingest block. A request gets here only with the right
        # token, method, content type and size.
        - routeTemplate:
            id: ingest
            parameters:
              - name: block
              - name: path
            from:
              uri: "platform-http:{{path}}"
              parameters:
                httpMethodRestrict: POST
              steps:
                # Camel would send the request's headers back, the token among them.
                - removeHeaders:
                    pattern: "*"
                - doTry:
                    steps:
                      # Now the body is a list of records.
                      - bean:
                          ref: "ingest-{{block}}"
                          method: parse
                      # One record that breaks the schema refuses them all.
                      - bean:
                          ref: "ingest-{{block}}"
                          method: validate
                      # Returns once Kafka has them. Several are one transaction.
                      - bean:
                          ref: "ingest-{{block}}"
                          method: send
                    doCatch:
                      - exception:
                          - java.lang.Throwable
                        steps:
                          - bean:
                              ref: "ingest-{{block}}"
                              method: reject
                - setHeader:
                    name: Content-Type
                    constant: application/json
