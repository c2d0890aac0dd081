/**
 * The control topic, in which stages post their progress and commands their requests. {@link
 * dev.firn.buffer.control.ControlEntry} lists all that it holds.
 */
package dev.firn.buffer.control;
