# See docs/deploying.md#helm.

image:
  # Required. Where you have pushed the image of the Dockerfile.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# single: one pod runs every stage, with the embedded broker unless kafka.brokers names yours.
# stages: capture, load and apply each have their own pods, and need kafka.brokers.
mode: single

# The keys of docs/settings.md, each on one line. They end up in a ConfigMap, so secrets are refused.
settings: {}
#  source.shop.url: postgresql://firn@postgres:5432/shop

# The settings whose value is a key of a Secret that you have made. Each goes only to the stages
# that need it, unless it lists its own.
secrets: {}
#  source.shop.password: {name: shop-db, key: password}
#  source.crm.password: {name: crm-db, key: password, stages: [capture, apply]}
#  my.hash-key: {name: firn-keys, key: hash}

# mount: a pod gets the keys as files, and has no access to Kubernetes's API.
# api: a pod asks the API, under a Role that names its Secrets.
secretsFrom: mount

# Your own routes and kamelets, as text, by name: --set-file routes.load=my/load.yaml
routes: {}
kamelets: {}
# Other text, such as a certificate or a JSON Schema, by file name. Settings name it as config/NAME.
files: {}

# For mode: single. The heap gets 60% of the memory limit.
resources:
  requests: {cpu: 500m, memory: 2Gi}
  limits: {memory: 2Gi}

# For mode: stages.
stages:
  capture:
    replicas: 1
    resources: &stage
      requests: {cpu: 500m, memory: 1Gi}
      limits: {memory: 1Gi}
  load:
    replicas: 1
    resources: *stage
  apply:
    replicas: 1
    resources: *stage

# The embedded broker's volume. It has every change that has not reached Snowflake, so it outlives
# the release.
persistence:
  size: 20Gi
  # By default the cluster's.
  storageClass: ""
  existingClaim: ""

# For ingest and the status page.
service:
  type: ClusterIP
  port: 80
  annotations: {}

# For Prometheus's operator.
monitoring:
  # Needs http.token among the secrets.
  podMonitor: false
  # A file of rules: --set-file monitoring.alerts=config/monitoring/alerts.yaml
  alerts: ""
  # Those by which your Prometheus selects monitors and rules.
  labels: {}

serviceAccount:
  annotations: {}

# These pass the Pod Security Standard "restricted". On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# For every pod, in Kubernetes's own forms.
env: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
