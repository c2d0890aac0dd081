# Merges the changes into the tables. More pods share the sources, so one for each is the most.
apiVersion: camel.apache.org/v1
kind: Integration
metadata:
  name: firn-apply
  labels:
    app.kubernetes.io/part-of: firn
spec:
  replicas: 1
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
      strategy: Recreate
      progressDeadlineSeconds: 300
    # Where Knative is installed, it would stop a pod that gets no requests.
    knative-service:
      enabled: false
    environment:
      vars:
        - FIRN_ONLY=apply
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
    - name: apply.yaml
      language: firn
      content: |
        # From the change logs to the tables. Made once for each source. A round moves the tables that are
        # due to one checkpoint; where no table has news, none of its steps needs a warehouse.
        #
        # Each step takes the round in one phase and returns it in the next. Your own step can read
        # ${body.checkpoint}, ${body.tables} and ${body.holds} after any `bean`, and may replace the body:
        # the round also travels in the exchange property FirnRound, which the filters set too.
        - routeTemplate:
            id: apply
            parameters:
              - name: source
            from:
              # Each poll takes the round as far as it can go. Waiting asks only Kafka.
              uri: "scheduler:apply-{{source}}"
              parameters:
                initialDelay: 0
                delay: 100
                # Where several processes apply, each source is assigned to one.
                pollStrategy: "#turn-{{source}}"
              steps:
                - doTry:
                    steps:
                      # The newest checkpoint, once an interval has ended or someone waits. It stays
                      # the target until the loaders have landed every table up to it.
                      - filter:
                          method:
                            ref: "apply-{{source}}"
                            method: chooseCheckpoint
                          steps:
                            - filter:
                                method:
                                  ref: "apply-{{source}}"
                                  method: hasLanded
                                steps:
                                  # From here on, a table that cannot be applied is held, and the rest go on.
                                  - bean:
                                      ref: "apply-{{source}}"
                                      method: planTables
                                  # Counts the records in each log. What is missing is landed again first.
                                  - filter:
                                      method:
                                        ref: "apply-{{source}}"
                                        method: logsAreWhole
                                      steps:
                                        # With apply.with = dynamic-table, in place of the DDL and the MERGE.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: updateDynamicTables
                                        # For the tables that a gap holds, where source.*.on-gap allows it.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: askForSnapshots
                                        # DDL ends a transaction, so it comes before.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: alterTables
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: updateLogViews
                                        # One transaction for each group; with apply.with = task, the task's.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: mergeWithWatermarks
                                        # A retyped column takes its name only now that it is filled.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: swapColumns
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: purgeLogs
                                        # For `firn status` and `firn verify --wait`.
                                        - bean:
                                            ref: "apply-{{source}}"
                                            method: postProgress
                    doCatch:
                      - exception:
                          - java.lang.Exception
                        steps:
                          # After a pause, and for ever. Snowflake's watermarks say what was committed.
                          - bean:
                              ref: "apply-{{source}}"
                              method: startOver
