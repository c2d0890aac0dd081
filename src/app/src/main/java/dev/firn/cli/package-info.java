/** The {@code firn} command, with a class for each subcommand. */
package dev.firn.cli;
