/** From the stage to a round: how snapshots' chunks become rows that can be applied. */
package dev.firn.apply.chunk;
