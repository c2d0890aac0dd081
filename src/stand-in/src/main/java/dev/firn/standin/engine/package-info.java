/** Runs statements and keeps their effects in DuckDB, with Snowflake's locks and transactions. */
package dev.firn.standin.engine;
