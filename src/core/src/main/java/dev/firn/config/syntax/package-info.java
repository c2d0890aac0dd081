/** How users write names, patterns, lists and durations. */
package dev.firn.config.syntax;
