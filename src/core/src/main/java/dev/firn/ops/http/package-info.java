/** The one HTTP server, who may use it, and the probes. */
@NullMarked
package dev.firn.ops.http;

import org.jspecify.annotations.NullMarked;
