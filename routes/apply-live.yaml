# Tells Snowflake, without a warehouse, how far the live views may read and that Firn is alive.
# Made once for each source, unless its loader needs a warehouse.
- routeTemplate:
    id: apply-live
    parameters:
      - name: source
      - name: database
    from:
      uri: "scheduler:apply-live-{{source}}"
      parameters:
        initialDelay: 0
        delay: 100
        pollStrategy: "#turn-{{source}}"
      steps:
        - doTry:
            steps:
              # A newer checkpoint that has wholly landed, or a heartbeat. Waiting asks only Kafka.
              - filter:
                  method:
                    ref: "live-{{source}}"
                    method: hasNews
                  steps:
                    - setBody:
                        exchangeProperty: FirnCheckpointRow
                    - to: "snowflake:{{database}}?waitForCommit=false"
            doCatch:
              - exception:
                  - java.lang.Exception
                steps:
                  - bean:
                      ref: "live-{{source}}"
                      method: startOver

# Looks after the live views between rounds. None of its steps needs a warehouse.
- routeTemplate:
    id: apply-live-watch
    parameters:
      - name: source
    from:
      uri: "scheduler:apply-live-watch-{{source}}"
      parameters:
        delay: 1000
        pollStrategy: "#turn-{{source}}"
      steps:
        - doTry:
            steps:
              - bean:
                  ref: "live-{{source}}"
                  method: restartFailedStream
              # Looks for tables that have gained a policy, and for views that were dropped.
              - bean:
                  ref: "live-{{source}}"
                  method: checkViews
              # To new watermarks, columns, cascades and other changes to many rows.
              - bean:
                  ref: "live-{{source}}"
                  method: refitViews
            doCatch:
              - exception:
                  - java.lang.Exception
                steps:
                  - bean:
                      ref: "live-{{source}}"
                      method: retryLater
