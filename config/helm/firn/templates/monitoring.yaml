{{- $labels := merge (include "firn.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "firn.name" . }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "firn.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      path: /metrics
      authorization:
        credentials: {{ pick (get .Values.secrets "http.token" | default dict) "name" "key" | toJson }}
{{- end }}
{{- with .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "firn.name" $ }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- nindent 2 . }}
{{- end }}
