/** The control topic, in which stages and commands post what {@code ControlEntry} lists. */
package dev.firn.buffer.control;
