/** Compares a source with the warehouse, and has capture mend what differs. */
package dev.firn.verify;
