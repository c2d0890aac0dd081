# Compares a source with the warehouse on a schedule. Made for each source that has a verify-interval.
- routeTemplate:
    id: verify
    parameters:
      - name: source
    from:
      uri: "scheduler:verify-{{source}}"
      parameters:
        delay: 500
        pollStrategy: "#turn-{{source}}"
      steps:
        # At the end of each interval by the clock, when apply wakes the warehouse too.
        - filter:
            method:
              ref: "verify-{{source}}"
              method: isDue
            steps:
              # `firn status` shows what it found.
              - bean:
                  ref: "verify-{{source}}"
                  method: verify
