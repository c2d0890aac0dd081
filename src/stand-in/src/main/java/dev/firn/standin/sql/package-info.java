/** The part of Snowflake's SQL that the stand-in knows: its grammar, types and errors. */
package dev.firn.standin.sql;
