# Appends each new payment to a Snowflake table, with its card number masked on the way.
# For tables whose rows change, use the Integrations, which keep an exact copy.
apiVersion: camel.apache.org/v1
kind: Pipe
metadata:
  name: firn-payments
  labels:
    app.kubernetes.io/part-of: firn
spec:
  replicas: 1
  source:
    ref:
      apiVersion: camel.apache.org/v1
      kind: Kamelet
      name: firn-postgresql-source
    properties:
      name: payments
      url: postgresql://firn@postgres:5432/shop
      password: "{{payments.password}}"
      tables: public.payments
  steps:
    - ref:
        apiVersion: camel.apache.org/v1
        kind: Kamelet
        name: firn-mask-action
      properties:
        columns: card
        keepLast: 4
  sink:
    ref:
      apiVersion: camel.apache.org/v1
      kind: Kamelet
      name: firn-snowflake-sink
    properties:
      url: myorg-myaccount
      user: FIRN
      privateKey: "{{snowflake.private-key}}"
      table: ANALYTICS.PUBLIC.PAYMENTS
      privateKeyPassphrase: "{{snowflake.private-key-passphrase}}"
      createTable: true
      addColumns: true
  traits:
    container:
      image: firn
      port: 8080
      portName: http
      # Declares the port, which the PodMonitor finds by its name.
      expose: true
      # Camel K's default of false would win over the pod's.
      runAsNonRoot: true
      limitCPU: "1"
      limitMemory: 1Gi
    security-context:
      runAsNonRoot: true
      runAsUser: 10001
    deployment:
      strategy: Recreate
      progressDeadlineSeconds: 300
    camel:
      properties:
        - kafka.brokers=kafka:9092
        - http.host=0.0.0.0
    mount:
      configs:
        - secret:firn-shared
        - secret:firn-payments
        - secret:firn-snowflake
    health:
      enabled: true
      livenessProbeEnabled: true
      livenessProbe: /health/live
      livenessPort: 8080
      livenessInitialDelay: 60
      readinessProbe: /health/ready
      readinessPort: 8080
    owner:
      targetLabels:
        - app.kubernetes.io/part-of
