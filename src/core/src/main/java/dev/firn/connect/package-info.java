/**
 * Kafka Connect's schemas and values, from its JSON converter or from Avro, with Debezium's
 * semantic types.
 */
package dev.firn.connect;
