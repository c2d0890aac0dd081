/** What capture tells apply of tables that have changed their names. */
package dev.firn.change.rename;
