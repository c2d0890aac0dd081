/** What the source and sink kamelets stand on: Firn's Kafka and changes, for any Camel route. */
package dev.firn.feed;
