/**
 * Makes a running pipeline of the settings: binds the beans that {@code routes/} names, and starts
 * a route from each template for each source.
 */
package dev.firn.wiring;
