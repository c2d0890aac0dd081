/**
 * Which table and columns hold a source table's values as its schema changes, and the DDL for that.
 */
package dev.firn.warehouse.layout;
