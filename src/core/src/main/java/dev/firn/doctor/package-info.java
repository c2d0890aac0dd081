/** The checks of {@code firn doctor} that are not a database's or Kafka's own. */
package dev.firn.doctor;
