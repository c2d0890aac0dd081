/**
 * Kafka Connect's schemas and values, from its JSON converter or from a schema registry, with
 * Debezium's semantic types.
 */
package dev.firn.connect;
