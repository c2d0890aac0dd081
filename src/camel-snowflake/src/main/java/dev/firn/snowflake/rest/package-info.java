/** The HTTP client that the REST APIs of Snowpipe and Snowpipe Streaming share. */
package dev.firn.snowflake.rest;
