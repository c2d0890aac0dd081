/** What Firn's objects in Snowflake look like, and the SQL that keeps them. */
package dev.firn.warehouse;
