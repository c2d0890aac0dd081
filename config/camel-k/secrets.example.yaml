# Each key is a setting. Make Secrets of these names in your usual way, or copy this file to
# secrets.yaml, which is never committed or packed, and fill in the copy.
apiVersion: v1
kind: Secret
metadata:
  name: firn-sources
stringData:
  source.shop.password: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: firn-snowflake
stringData:
  # The PEM text of the key. For another login, snowflake.token or snowflake.oauth-client-secret.
  snowflake.private-key: ""
  snowflake.private-key-passphrase: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: firn-shared
stringData:
  # Guards the status page and the metrics. What else every stage reads belongs here too, such as
  # kafka.sasl.jaas.config, a source's URLs, or a secret that your routes name.
  http.token: ""
---
apiVersion: v1
kind: Secret
metadata:
  name: firn-payments
stringData:
  # For pipe.yaml, which refers to it by this name.
  payments.password: ""
