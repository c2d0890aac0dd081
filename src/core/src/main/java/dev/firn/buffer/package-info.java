/** Kafka as the buffer between the stages: its topics, transactions and embedded broker. */
package dev.firn.buffer;
