# Ingest runs beside capture: POST to http://firn-ingest/ingest/BLOCK.
apiVersion: v1
kind: Service
metadata:
  name: firn-ingest
  labels:
    app.kubernetes.io/part-of: firn
spec:
  selector:
    camel.apache.org/integration: firn-capture
  # A source that is down makes the pod unready, while ingest still works.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 80
      targetPort: http
