/** Turns the WAL into change events, under the definitions that the tables had at the time. */
package dev.firn.source.postgres.log;
