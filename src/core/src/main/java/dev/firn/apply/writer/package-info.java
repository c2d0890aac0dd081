/** One writer for each kind of target. */
package dev.firn.apply.writer;
