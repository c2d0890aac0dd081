/** Channels whose rows travel as staged files, which COPY or Snowpipe loads. */
package dev.firn.snowflake.files;
