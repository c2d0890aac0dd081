/** Reads records in a schema registry's framing: Avro, Protobuf and JSON Schema. */
package dev.firn.connect.registry;
