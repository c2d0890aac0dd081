/** What apply posts about the live views. */
package dev.firn.buffer.live;
