/** Turns the binlog into batches of change events, each with the offset to resume after it. */
package dev.firn.source.mysql.log;
