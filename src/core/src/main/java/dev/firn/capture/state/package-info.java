/**
 * What a session of capture knows of its source and tables, and will commit with the next batch.
 */
package dev.firn.capture.state;
