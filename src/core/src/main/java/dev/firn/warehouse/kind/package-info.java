/** The kinds of target, and the SQL of tasks, dynamic tables and log views. */
package dev.firn.warehouse.kind;
