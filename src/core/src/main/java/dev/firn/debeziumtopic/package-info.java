/** Topics that someone else's Debezium writes, as a source for capture. */
package dev.firn.debeziumtopic;
