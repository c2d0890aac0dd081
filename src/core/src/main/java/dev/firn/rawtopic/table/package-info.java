/** A raw topic's table in Snowflake: its name, its columns, and the rows that fit them. */
package dev.firn.rawtopic.table;
