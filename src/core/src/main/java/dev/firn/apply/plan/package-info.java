/**
 * What precedes a MERGE: each table's next layout and its DDL, and the proof that its change log is
 * whole.
 */
package dev.firn.apply.plan;
