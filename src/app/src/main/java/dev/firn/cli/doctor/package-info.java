/** The doctor command, and its trial, which runs made-up tables through the real routes. */
package dev.firn.cli.doctor;
