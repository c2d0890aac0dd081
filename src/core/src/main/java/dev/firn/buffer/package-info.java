/** Firn's own topics, which buffer the changes between the stages. */
package dev.firn.buffer;
