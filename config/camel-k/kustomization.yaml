apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The Secrets are made apart from this; see secrets.example.yaml.
resources:
  - capture.yaml
  - load.yaml
  - apply.yaml
  - ingest-service.yaml
  - rbac.yaml
  - pod-monitor.yaml
  # One table, through kamelets alone. It needs none of the three Integrations.
  # - pipe.yaml
configMapGenerator:
  - name: firn-settings
    files:
      - firn.properties
    options:
      # The mount trait names it in a string, which kustomize would not rewrite.
      disableNameSuffixHash: true
images:
  # Where you have pushed the image of the Dockerfile.
  - name: firn
    newName: my-registry/firn
    newTag: 0.1.0
configurations:
  - image-field.yaml
