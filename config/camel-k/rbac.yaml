# Each stage may get the Secrets that it mounts, and no others. Add any that it is to read through
# the API; see docs/security.md#kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: firn-source-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: firn-source-reader
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [firn-shared, firn-sources]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: firn-source-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: firn-source-reader
subjects:
  - kind: ServiceAccount
    name: firn-source-reader
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: firn-snowflake-writer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: firn-snowflake-writer
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [firn-shared, firn-snowflake]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: firn-snowflake-writer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: firn-snowflake-writer
subjects:
  - kind: ServiceAccount
    name: firn-snowflake-writer
