/** Keeps each channel's rows until Snowflake has committed them, however they travel. */
package dev.firn.snowflake.channel;
