/** How Snowflake stores a table, and what keeping its old copies costs. */
package dev.firn.warehouse.storage;
