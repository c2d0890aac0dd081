/** The embedded Kafka broker, with its directory, ports and login. */
package dev.firn.broker;
