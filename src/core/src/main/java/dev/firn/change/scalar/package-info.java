/** Reads text, numbers, dates and times in their UTF-8, without making objects of them. */
package dev.firn.change.scalar;
