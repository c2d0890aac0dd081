/** Lands the records of other people's topics as rows, as Snowflake's Kafka connector does. */
@NullMarked
package dev.firn.topic;

import org.jspecify.annotations.NullMarked;
