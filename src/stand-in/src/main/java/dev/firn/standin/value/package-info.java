/** Single values by Snowflake's rules, the same for SQL and for streamed rows. */
package dev.firn.standin.value;
