/** Runs statements and loads, and keeps their effects in DuckDB, with Snowflake's transactions. */
package dev.firn.standin.engine;
