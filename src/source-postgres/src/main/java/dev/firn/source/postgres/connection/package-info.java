/** Connections to a PostgreSQL server: their options, encoding and failures. */
package dev.firn.source.postgres.connection;
