/** Settings as plain records, checked once at start. */
package dev.firn.config;
