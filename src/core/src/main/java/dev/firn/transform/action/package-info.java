/** What the built-in actions do to a table's columns and to its rows. */
package dev.firn.transform.action;
