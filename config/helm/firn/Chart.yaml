apiVersion: v2
name: firn
description: Keeps Snowflake tables an exact copy of PostgreSQL, MySQL and MariaDB tables
version: 0.1.0
appVersion: 0.1.0
