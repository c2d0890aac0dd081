/** The status over HTTP: the page, the metrics and the health probes. */
package dev.firn.status.web;
