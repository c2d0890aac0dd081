/** Settings as plain records, read from files and the environment and checked once at start. */
package dev.firn.config;
