/** JSON by POST into Kafka: the steps of {@code routes/ingest.yaml}. */
package dev.firn.ops.ingest;
