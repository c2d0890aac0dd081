/** Reads tables beside the stream, for snapshots and for verify. */
package dev.firn.source.postgres.snapshot;
