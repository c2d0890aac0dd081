/** The calls that Snowflake's JDBC driver makes. */
package dev.firn.standin.api.jdbc;
