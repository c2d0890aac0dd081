/** Capture's state, which it commits to a compacted topic together with the changes. */
package dev.firn.buffer.state;
