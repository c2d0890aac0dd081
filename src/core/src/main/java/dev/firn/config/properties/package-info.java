/** Gathers the settings from files, the environment and secret stores. */
package dev.firn.config.properties;
