/**
 * What becomes of a table on its way: the columns that its rule selects, the places where a user's
 * steps run, and the built-in actions.
 */
package dev.firn.transform;
