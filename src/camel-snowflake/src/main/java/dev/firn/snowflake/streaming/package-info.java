/** Channels of Snowpipe Streaming. */
package dev.firn.snowflake.streaming;
