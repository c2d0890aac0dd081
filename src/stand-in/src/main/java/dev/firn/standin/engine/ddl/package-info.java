/** Carries out DDL and grants, allowing only what Snowflake allows. */
package dev.firn.standin.engine.ddl;
