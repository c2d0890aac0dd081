/** Snapshots in chunks: their files, and the SQL that loads them. */
package dev.firn.warehouse.chunk;
