{{- range $component, $process := include "firn.processes" . | fromYaml }}
{{- $files := include "firn.files" (list $ $process) }}
{{- $mountsSecrets := and $process.secrets (eq $.Values.secretsFrom "mount") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $process.name }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
data:
  {{- range $path, $text := fromJson $files }}
  {{- dict (replace "/" "_" $path) $text | toYaml | nindent 2 }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $process.name }}
  labels: {{- include "firn.labels" $ | nindent 4 }}
spec:
  replicas: {{ $process.replicas }}
  strategy:
    # A slot has one reader, and a volume one broker.
    type: Recreate
  selector:
    matchLabels: {{- include "firn.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels: {{- include "firn.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
        {{- with $.Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        # Firn reads its settings and routes at the start, so a change needs new pods.
        checksum/config: {{ sha256sum $files | quote }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $process.name }}
      automountServiceAccountToken: {{ eq $.Values.secretsFrom "api" }}
      # Firn would look for settings among the FIRN_* variables of a Service with its name.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      containers:
        - name: firn
          image: {{ print $.Values.image.repository ":" ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run{{ if ne $component "all" }}, --only={{ $component }}{{ end }}]
          workingDir: /var/lib/firn
          env: {{- toYaml $.Values.env | nindent 12 }}
          ports:
            - name: http
              containerPort: {{ get $.Values.settings "http.port" | default 8080 }}
          # The embedded broker may first have to recover its logs.
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            timeoutSeconds: 5
          resources: {{- toYaml $process.resources | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: home, mountPath: /var/lib/firn}
            - {name: config, mountPath: /var/lib/firn/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $mountsSecrets }}
            # As a folder, since the kubelet never renews a subPath.
            - {name: secrets, mountPath: /var/run/firn, readOnly: true}
            {{- end }}
            {{- with $.Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: home
          {{- if include "firn.embedded" $ }}
          persistentVolumeClaim:
            claimName: {{ $.Values.persistence.existingClaim | default $process.name | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: config
          configMap:
            name: {{ $process.name }}
            items:
              {{- range $path, $_ := fromJson $files }}
              - {key: {{ replace "/" "_" $path | quote }}, path: {{ quote $path }}}
              {{- end }}
        - name: tmp
          emptyDir: {}
        {{- if $mountsSecrets }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- range $setting, $secret := $process.secrets }}
              - secret:
                  name: {{ quote $secret.name }}
                  items: [{key: {{ quote $secret.key }}, path: {{ quote $setting }}}]
              {{- end }}
        {{- end }}
        {{- with $.Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
