{{- /* What values.schema.json cannot check, or not in clear words. No message quotes a value. */}}
{{- if not .Values.image.repository }}
{{- fail "image.repository is not set. Build the Dockerfile, push the image, and name it there." }}
{{- end }}
{{- if and (eq .Values.mode "stages") (include "firn.embedded" .) }}
{{- fail "mode: stages needs a Kafka cluster. Add kafka.brokers to settings, or use mode: single." }}
{{- end }}
{{- if and .Values.monitoring.podMonitor (not (hasKey .Values.secrets "http.token")) }}
{{- fail "monitoring.podMonitor needs a token to read the metrics with. Add http.token to secrets." }}
{{- end }}
{{- if hasKey .Values.settings "data.dir" }}
{{- fail "settings has data.dir, which would move the broker's data off its volume. Remove it." }}
{{- end }}
{{- if hasKey .Values.files "application.properties" }}
{{- fail "files has application.properties, which the chart writes. Put its keys in settings." }}
{{- end }}
{{- range $kind := list "routes" "kamelets" }}
{{- if and (get $.Values $kind) (hasKey $.Values.settings (print $kind ".dir")) }}
{{- fail (printf "settings has %s.dir, which would hide the values under %s. Remove one." $kind $kind) }}
{{- end }}
{{- end }}
{{- range $component, $process := include "firn.processes" . | fromYaml }}
{{- range $setting, $_ := $.Values.secrets }}
{{- if and $process.replicas (contains (printf "{{%s}}" $setting) (toJson $.Values.routes)) (not (hasKey ($process.secrets | default dict) $setting)) }}
{{- fail (printf "routes name the secret %s, without which %s cannot load them. Give it stages: [capture, load, apply]." $setting $component) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $setting, $value := .Values.settings }}
{{- $text := toString $value | trim }}
{{- if or (kindIs "map" $value) (kindIs "slice" $value) }}
{{- fail (printf `settings.%s is nested. Write each key whole, as in "apply.interval: 1m", and lists with commas. In --set, write \. for a key's dots.` $setting) }}
{{- end }}
{{- $secretKey := regexMatch `(?i)(password|passphrase|token|secret|(private|secret|access|hash|api)-key|keystore\.key|jaas\.config)$` $setting }}
{{- $secretInUrl := regexMatch `(?i)(://[^/@:]*:[^/@{][^/@]*@|password=["']?[^"'{])` $text }}
{{- if and $value (or $secretInUrl (and $secretKey (not (contains "{{" $text)))) }}
{{- fail (printf "settings has a secret in %s, which a ConfigMap would show. Put it in a Secret, and name that under secrets." $setting) }}
{{- end }}
{{- if regexMatch `[\r\n]` $text }}
{{- fail (printf "settings has several lines in %s. Write one, or put the text in files." $setting) }}
{{- end }}
{{- if hasKey $.Values.secrets $setting }}
{{- fail (printf "%s is in both settings and secrets. Remove one." $setting) }}
{{- end }}
{{- end }}
