/** Turns the settings of Kafka Connect and its connectors into Firn's. */
@NullMarked
package dev.firn.cli.connect;

import org.jspecify.annotations.NullMarked;
