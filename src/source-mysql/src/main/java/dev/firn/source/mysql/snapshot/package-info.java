/** Reads tables beside the stream, for snapshots and for verify. */
package dev.firn.source.mysql.snapshot;
