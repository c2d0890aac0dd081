/** Changes, their schemas and checkpoints, as the stages pass them to each other. */
package dev.firn.change;
