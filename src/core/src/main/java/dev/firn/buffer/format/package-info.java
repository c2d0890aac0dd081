/** How changes and state are written in Kafka. */
package dev.firn.buffer.format;
