{{- range $process := include "firn.processes" . | fromYaml }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $process.name }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
  annotations: {{- toYaml $.Values.serviceAccount.annotations | nindent 4 }}
{{- /* A rule that names no Secret would open them all. */}}
{{- if and $process.secrets (eq $.Values.secretsFrom "api") }}
{{- $names := list }}
{{- range $process.secrets }}{{ $names = append $names .name }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $process.name }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ uniq $names | toJson }}
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $process.name }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $process.name }}
subjects:
  - kind: ServiceAccount
    name: {{ $process.name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
