/** Changes, schemas and checkpoints: the values that the stages pass to each other. */
package dev.firn.change;
