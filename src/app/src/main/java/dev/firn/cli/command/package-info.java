/** What the commands share: options, output, exit codes and signals. */
package dev.firn.cli.command;
