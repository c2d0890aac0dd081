/** Finds out whether masking and row access policies hide anything from Firn's role. */
package dev.firn.warehouse.policy;
