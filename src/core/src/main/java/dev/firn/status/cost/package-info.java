/** How long Firn's own statements keep a warehouse awake. */
package dev.firn.status.cost;
