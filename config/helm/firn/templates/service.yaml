apiVersion: v1
kind: Service
metadata:
  name: {{ include "firn.name" . }}
  labels: {{- include "firn.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  # Ingest runs beside capture.
  selector: {{- include "firn.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ ternary "all" "capture" (eq .Values.mode "single") }}
  # A source that is down makes the pod unready, while ingest and the status page still work.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
