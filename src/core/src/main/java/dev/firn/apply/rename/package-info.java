/** Follows the tables that the source has renamed, and those that have taken over a name. */
package dev.firn.apply.rename;
