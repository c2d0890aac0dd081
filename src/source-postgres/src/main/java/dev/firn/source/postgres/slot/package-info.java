/** The replication slot, what a server must allow for one, and the offset that is stored for it. */
package dev.firn.source.postgres.slot;
