/** Finds and follows the primary where a source's URL names several hosts. */
package dev.firn.source.hosts;
