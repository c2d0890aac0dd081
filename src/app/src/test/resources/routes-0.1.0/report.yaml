# Posts how a source's stages are doing to Kafka, where `firn status` reads it from anywhere.
- routeTemplate:
    id: report
    parameters:
      - name: source
    from:
      uri: "scheduler:report-{{source}}"
      parameters:
        initialDelay: 0
        delay: 2000
      steps:
        - bean:
            ref: "report-{{source}}"
            method: report

# Beside capture: measures the log that the source keeps, and each table's rate of changes.
- routeTemplate:
    id: survey
    parameters:
      - name: source
    from:
      uri: "scheduler:survey-{{source}}"
      parameters:
        initialDelay: 0
        delay: 4000
      steps:
        - bean:
            ref: "survey-{{source}}"
            method: survey

# Reads the status from Kafka, for the status page and the metrics.
- routeTemplate:
    id: monitor
    from:
      uri: "scheduler:monitor"
      parameters:
        initialDelay: 0
        delay: 4000
      steps:
        - bean:
            ref: monitor
            method: sample
