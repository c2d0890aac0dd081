/** The sql command, and how it prints a result. */
package dev.firn.cli.sql;
