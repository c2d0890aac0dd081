/** How long Firn's own statements keep a warehouse awake. */
@NullMarked
package dev.firn.ops.cost;

import org.jspecify.annotations.NullMarked;
