/**
 * Turns the source's table definitions, under the user's rules and steps, into versions of a
 * schema.
 */
package dev.firn.capture.schema;
