/** The one HTTP server, and who may use it. */
package dev.firn.ops.http;
