/** Loads staged files and streamed rows into tables. */
package dev.firn.standin.engine.ingest;
