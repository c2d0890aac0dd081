/**
 * Connections to a MySQL server: their options, TLS, grants and failures, and how names and
 * positions are written.
 */
package dev.firn.source.mysql.connection;
