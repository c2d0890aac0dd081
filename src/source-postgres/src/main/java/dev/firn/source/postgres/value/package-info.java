/** PostgreSQL's types, and the conversion of their text to Firn's values. */
package dev.firn.source.postgres.value;
