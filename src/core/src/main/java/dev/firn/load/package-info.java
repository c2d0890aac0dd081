/**
 * The load stage: from Kafka to the change logs in Snowflake. {@code routes/load.yaml} is its flow.
 */
package dev.firn.load;
