/** PostgreSQL as a source: its logical replication stream, its catalog, and reads beside them. */
package dev.firn.source.postgres;
