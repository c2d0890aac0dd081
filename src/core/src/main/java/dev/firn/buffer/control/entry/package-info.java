/** The values of the control topic's entries, whose fields are stored. */
package dev.firn.buffer.control.entry;
