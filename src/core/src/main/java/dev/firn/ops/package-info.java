/** What the people who run Firn see of it. All of it comes from Kafka, and wakes no warehouse. */
package dev.firn.ops;
