/** The REST APIs of Snowpipe and Snowpipe Streaming. */
package dev.firn.standin.api.ingest;
