/**
 * Snowflake's names and literals, JDBC sessions, and the statements that the endpoint and the
 * stages share.
 */
package dev.firn.snowflake.sql;
