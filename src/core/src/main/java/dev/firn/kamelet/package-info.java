/** The Camel component behind the kamelets that read and write Firn's Kafka. */
package dev.firn.kamelet;
