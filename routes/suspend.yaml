# Ends the warehouse's idle minute after a round. Made once, with snowflake.suspend = true.
- routeTemplate:
    id: suspend
    from:
      uri: "scheduler:suspend"
      parameters:
        delay: 500
      steps:
        # No round is running or due within a minute, and the minute that each wake bills is used up.
        - filter:
            method:
              ref: suspender
              method: isUnneeded
            steps:
              # Unless another role may use the warehouse, or anyone has a statement on it.
              - bean:
                  ref: suspender
                  method: suspend
