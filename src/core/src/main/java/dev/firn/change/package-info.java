/** Changes, their values and their schemas, as the stages pass them to each other. */
package dev.firn.change;
