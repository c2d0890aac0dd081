/**
 * A Snowflake account on a loopback port: a strict server for the JDBC driver and the ingest APIs.
 */
package dev.firn.standin;
