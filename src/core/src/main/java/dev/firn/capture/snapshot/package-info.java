/** Reads tables beside the stream, and orders their rows against its changes. */
package dev.firn.capture.snapshot;
