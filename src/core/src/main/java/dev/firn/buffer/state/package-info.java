/**
 * What the stages and commands tell each other through Kafka, apart from the changes themselves.
 */
package dev.firn.buffer.state;
