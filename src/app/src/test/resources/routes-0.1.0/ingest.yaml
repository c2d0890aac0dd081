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
                  - dev.firn.ops.ingest.Rejection
                steps:
                  - bean:
                      ref: "ingest-{{block}}"
                      method: reject
        - setHeader:
            name: Content-Type
            constant: application/json
