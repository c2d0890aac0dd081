/** What {@code firn setup} asks and writes. */
package dev.firn.cli.setup;
