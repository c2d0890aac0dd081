{{- define "firn.name" -}}
{{ ternary .Release.Name (print .Release.Name "-firn") (contains "firn" .Release.Name) }}
{{- end }}

{{- define "firn.selector" -}}
app.kubernetes.io/name: firn
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "firn.labels" -}}
{{ include "firn.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Not empty if the broker runs inside Firn. */}}
{{- define "firn.embedded" -}}
{{- $brokers := get .Values.settings "kafka.brokers" | default "embedded" | toString | trim | lower }}
{{- if and (eq $brokers "embedded") (not (hasKey .Values.secrets "kafka.brokers")) }}true{{ end }}
{{- end }}

{{/* Each Deployment by its component, with its name and the secrets that it needs. */}}
{{- define "firn.processes" -}}
{{- $single := eq .Values.mode "single" }}
{{- $all := dict "all" (dict "replicas" 1 "resources" .Values.resources) }}
{{- range $component, $stage := ternary $all .Values.stages $single }}
{{ $component }}:
  name: {{ include "firn.name" $ }}{{ if not $single }}-{{ $component }}{{ end }}
  replicas: {{ $stage.replicas }}
  resources: {{ toJson $stage.resources }}
  secrets:
    {{- range $setting, $secret := $.Values.secrets }}
    {{- $stages := $secret.stages | default (include "firn.stagesOf" (list $ $setting) | splitList " ") }}
    {{- if or $single (has $component $stages) }}
    {{ quote $setting }}: {{ toJson $secret }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{/* The stages that need a setting. A source's URLs and user declare it, so all need those. */}}
{{- define "firn.stagesOf" -}}
{{- $root := first . }}
{{- $setting := last . }}
{{- if hasPrefix "snowflake." $setting -}}
load apply
{{- else if regexMatch `^ingest\.[^.]+\.token$` $setting -}}
capture
{{- else if and (hasPrefix "source." $setting) (not (regexMatch `^source\.[^.]+\.(url|user|replica-url)$` $setting)) -}}
{{- $verifies := print (regexFind `^source\.[^.]+` $setting) ".verify-interval" -}}
capture{{ if hasKey $root.Values.settings $verifies }} apply{{ end }}
{{- else -}}
capture load apply
{{- end }}
{{- end }}

{{/* A process's settings file. Firn takes the last line of each key. */}}
{{- define "firn.settings" -}}
{{- $root := first . -}}
http.host = 0.0.0.0
{{- if include "firn.embedded" $root }}
kafka.brokers = embedded
{{- end }}
{{- range $kind := list "routes" "kamelets" }}
{{- if get $root.Values $kind }}
{{ $kind }}.dir = config/{{ $kind }}
{{- end }}
{{- end }}
{{- range $setting, $value := $root.Values.settings }}
{{- if kindIs "string" $value }}
{{ $setting }} = {{ trim $value | replace `\` `\\` }}
{{- else if not (kindIs "invalid" $value) }}
{{- /* As text, a large number would get an exponent. */}}
{{ $setting }} = {{ toJson $value }}
{{- end }}
{{- end }}
{{- $api := eq $root.Values.secretsFrom "api" }}
{{- if $api }}
camel.kubernetes-config.client-enabled = true
{{- end }}
{{- range $setting, $secret := (last .).secrets }}
{{- if $api }}
{{ printf "%s = {{secret:%s/%s}}" $setting $secret.name $secret.key }}
{{- else }}
{{ printf "%s = {{file:/var/run/firn/%s}}" $setting $setting }}
{{- end }}
{{- end }}
{{ end }}

{{/* A process's files, by their paths in config/. */}}
{{- define "firn.files" -}}
{{- $values := (first .).Values }}
{{- $files := merge (dict "application.properties" (include "firn.settings" .)) $values.files }}
{{- range $name, $text := $values.routes }}
{{- $_ := set $files (printf "routes/%s.yaml" (trimSuffix ".yaml" $name)) $text }}
{{- end }}
{{- range $name, $text := $values.kamelets }}
{{- $_ := set $files (printf "kamelets/%s.kamelet.yaml" (trimSuffix ".kamelet.yaml" $name)) $text }}
{{- end }}
{{- toJson $files }}
{{- end }}
