/** When a round begins, and its wait for the loaders. */
package dev.firn.apply.schedule;
