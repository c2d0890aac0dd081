/**
 * What apply reads from Snowflake: its sessions, the catalog, and each table's target and
 * watermark.
 */
package dev.firn.apply.state;
