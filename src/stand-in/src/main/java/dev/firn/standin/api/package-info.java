/** The HTTP APIs that Snowflake's JDBC driver, Snowpipe and Snowpipe Streaming clients call. */
package dev.firn.standin.api;
