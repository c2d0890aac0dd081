/** The live views, and the landed checkpoints that they and FRESHNESS read. */
package dev.firn.apply.live;
