/**
 * The MERGE that applies a range of a change log to a table, and the queries that look at the range
 * first.
 */
package dev.firn.warehouse.merge;
