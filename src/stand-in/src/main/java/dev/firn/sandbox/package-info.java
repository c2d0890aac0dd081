/**
 * The Snowflake stand-in: a strict loopback server for Snowflake's JDBC driver and the Snowpipe
 * Streaming REST API. This package speaks HTTP; its sub-packages are no API.
 */
package dev.firn.sandbox;
