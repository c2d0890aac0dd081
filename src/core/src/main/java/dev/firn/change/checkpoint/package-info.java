/** How far capture has come with each table, and what the other stages may ask of it. */
package dev.firn.change.checkpoint;
