/** How the commands print: aligned columns, the status, findings and the results of queries. */
package dev.firn.cli.text;
