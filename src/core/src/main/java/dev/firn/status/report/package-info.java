/** What running stages post to the control topic about themselves and their source. */
package dev.firn.status.report;
