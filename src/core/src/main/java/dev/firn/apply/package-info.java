/** The apply stage: moves a source's tables from their change logs to one checkpoint at a time. */
package dev.firn.apply;
