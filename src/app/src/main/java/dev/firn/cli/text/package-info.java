/** How the commands print: aligned columns, the status and findings. */
package dev.firn.cli.text;
