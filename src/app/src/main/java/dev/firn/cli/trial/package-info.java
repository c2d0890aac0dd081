/** The trial of {@code firn doctor}, which runs made-up tables through the real routes. */
package dev.firn.cli.trial;
