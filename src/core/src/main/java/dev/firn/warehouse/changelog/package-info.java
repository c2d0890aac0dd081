/** The append-only tables in which changes land, and the rows that they take. */
package dev.firn.warehouse.changelog;
