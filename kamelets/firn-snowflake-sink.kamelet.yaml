apiVersion: camel.apache.org/v1
kind: Kamelet
metadata:
  name: firn-snowflake-sink
  annotations:
    camel.apache.org/provider: Firn
    camel.apache.org/catalog.version: "0.1.0"
    camel.apache.org/kamelet.support.level: Preview
    camel.apache.org/kamelet.group: Snowflake
    camel.apache.org/kamelet.namespace: Database
    camel.apache.org/kamelet.icon: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxNiAxNiI+PHBhdGggZD0iTTggMXYxNE0yIDQuNWwxMiA3TTE0IDQuNWwtMTIgNyIgc3Ryb2tlPSIjMjdhIi8+PC9zdmc+"
  labels:
    camel.apache.org/kamelet.type: sink
spec:
  definition:
    title: Firn Snowflake Sink
    description: |-
      Writes rows to a Snowflake table by Snowpipe Streaming, as staged files, or as upserts and deletes by key.

      The body is a map, a JSON object, or a list of them. Keys are matched to the table's columns.
    type: object
    required:
      - url
      - user
      - table
    properties:
      url:
        title: Account
        description: The account's identifier, its host, or its address in Snowsight.
        type: string
        example: myorg-myaccount
      user:
        title: User
        description: The user's login name.
        type: string
      privateKey:
        title: Private Key
        description: The path of the user's RSA private key, or the key itself.
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      privateKeyPassphrase:
        title: Private Key Passphrase
        description: The passphrase, if the private key is encrypted.
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      token:
        title: Token
        description: "A programmatic access token, in place of a private key. With file: and a path, that file is read for each login."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      oauthTokenUrl:
        title: OAuth Token URL
        description: The identity provider's token endpoint, to log in with OAuth client credentials.
        type: string
      oauthClientId:
        title: OAuth Client Id
        description: The OAuth client's id.
        type: string
      oauthClientSecret:
        title: OAuth Client Secret
        description: "The OAuth client's secret, or file: and a path."
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      oauthScope:
        title: OAuth Scope
        description: The scope to ask the identity provider for, such as session:role:LOADER.
        type: string
      role:
        title: Role
        description: The role to write with, in place of the user's default role.
        type: string
      table:
        title: Table
        description: The table, as DATABASE.SCHEMA.TABLE.
        type: string
        example: ANALYTICS.RAW.CLICKS
      warehouse:
        title: Warehouse
        description: The warehouse for COPY, upserts and deletes, in place of the user's default.
        type: string
      proxy:
        title: Proxy
        description: The URL of an HTTP proxy for all calls, with its port, and its user and password if it needs them.
        type: string
        format: password
        x-descriptors:
          - urn:camel:group:credentials
      loader:
        title: Loader
        description: "How rows reach the table: by Snowpipe Streaming, or as staged files that COPY or Snowpipe loads."
        type: string
        default: streaming
        enum: [streaming, copy, snowpipe]
      stage:
        title: Stage
        description: An existing internal stage for the files, or with copy also a tilde for the user's stage. By default FIRN_FILES is created in the table's schema.
        type: string
      fileInterval:
        title: File Interval
        description: Sends each channel's rows as a file this often, if it has any.
        type: string
        default: 1m
      fileBytes:
        title: File Bytes
        description: Sends a channel's file sooner when it has this many compressed bytes.
        type: integer
        default: 16000000
      createTable:
        title: Create Table
        description: Whether to create a missing table, with a column for each field of the first rows.
        type: boolean
        default: false
      addColumns:
        title: Add Columns
        description: Whether to add a column for a new field. If not, the exchange fails.
        type: boolean
        default: false
      ignoreFields:
        title: Ignore Fields
        description: Fields that are never sent, separated by commas, in any letter case.
        type: string
      operation:
        title: Operation
        description: What is done with each row. The header CamelSnowflakeOperation overrides it. An upsert or delete is one MERGE for each exchange, and needs a warehouse.
        type: string
        default: insert
        enum: [insert, upsert, delete]
      key:
        title: Key
        description: The columns that identify a row in an upsert or delete, separated by commas.
        type: string
      channel:
        title: Channel
        description: The channel for rows other than Appends, which only one producer may use at a time. By default each producer makes its own, and drops it when it stops.
        type: string
      waitForCommit:
        title: Wait For Commit
        description: Whether an exchange waits until Snowflake has committed its rows. If not, a crash can lose them.
        type: boolean
        default: true
      flushRows:
        title: Flush Rows
        description: Sends rows when there are this many.
        type: integer
        default: 50000
      flushBytes:
        title: Flush Bytes
        description: Sends rows when they make this many bytes of JSON.
        type: integer
        default: 2000000
      flushInterval:
        title: Flush Interval
        description: Sends rows this long after the last ones, so no row waits longer.
        type: string
        default: 100ms
  dependencies:
    - camel:kamelet
    - mvn:dev.firn:camel-snowflake-ingest-custom:0.1.0
  template:
    # A bean keeps the secrets out of the URI.
    beans:
      - name: snowflakeOptions
        type: "#class:dev.firn.snowflake.SnowflakeConfiguration"
        properties:
          url: "{{url}}"
          user: "{{user}}"
          privateKey: "{{?privateKey}}"
          privateKeyPassphrase: "{{?privateKeyPassphrase}}"
          token: "{{?token}}"
          oauthTokenUrl: "{{?oauthTokenUrl}}"
          oauthClientId: "{{?oauthClientId}}"
          oauthClientSecret: "{{?oauthClientSecret}}"
          oauthScope: "{{?oauthScope}}"
          role: "{{?role}}"
          warehouse: "{{?warehouse}}"
          proxy: "{{?proxy}}"
          loader: "{{loader}}"
          stage: "{{?stage}}"
          fileInterval: "{{fileInterval}}"
          fileBytes: "{{fileBytes}}"
          createTable: "{{createTable}}"
          addColumns: "{{addColumns}}"
          ignoreFields: "{{?ignoreFields}}"
          operation: "{{operation}}"
          key: "{{?key}}"
          channel: "{{?channel}}"
          waitForCommit: "{{waitForCommit}}"
          flushRows: "{{flushRows}}"
          flushBytes: "{{flushBytes}}"
          flushInterval: "{{flushInterval}}"
    from:
      uri: kamelet:source
      steps:
        - to: "snowflake:{{table}}?configuration=#bean:{{snowflakeOptions}}"
