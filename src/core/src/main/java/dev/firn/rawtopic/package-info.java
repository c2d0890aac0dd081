/** Lands the records of any topic as rows, as Snowflake's Kafka connector does. */
package dev.firn.rawtopic;
