/** JSON by POST into Kafka: the steps of {@code routes/ingest.yaml}. */
@NullMarked
package dev.firn.ops.ingest;

import org.jspecify.annotations.NullMarked;
