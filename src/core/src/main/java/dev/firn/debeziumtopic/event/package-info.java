/** Reads a Kafka record as one of Debezium's change events. */
package dev.firn.debeziumtopic.event;
