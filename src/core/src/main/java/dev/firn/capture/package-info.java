/**
 * The capture stage: a source's log and its snapshots become one numbered sequence of changes in
 * Kafka. {@code routes/capture-*.yaml} is its flow.
 */
package dev.firn.capture;
