/** Stores tables as their rules say, and measures what they take. */
package dev.firn.apply.storage;
