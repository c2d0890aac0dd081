/** What `firn status` shows, read from Kafka without waking a warehouse. */
package dev.firn.status;
