/**
 * Inserts, upserts and deletes the JSON rows of a message, in the table that the endpoint names.
 */
package dev.firn.snowflake.rows;
