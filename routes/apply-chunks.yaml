# From the stage to the staging tables, while a large table is being read. Made once for each source.
# A round copies what is left by itself, so this only makes room for further chunks.
- routeTemplate:
    id: apply-chunks
    parameters:
      - name: source
    from:
      uri: "scheduler:apply-chunks-{{source}}"
      parameters:
        initialDelay: 0
        delay: 200
        pollStrategy: "#turn-{{source}}"
      steps:
        - doTry:
            steps:
              # Asks only Kafka, so the warehouse sleeps until enough chunks wait.
              - filter:
                  method:
                    ref: "chunks-{{source}}"
                    method: isStageFilling
                  steps:
                    - bean:
                        ref: "chunks-{{source}}"
                        method: copyStagedChunks
            doCatch:
              - exception:
                  - java.lang.Exception
                steps:
                  - bean:
                      ref: "chunks-{{source}}"
                      method: retryLater
