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
