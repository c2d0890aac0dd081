/** What the loaders of raw topics post in the control topic. */
package dev.firn.buffer.control.raw;
