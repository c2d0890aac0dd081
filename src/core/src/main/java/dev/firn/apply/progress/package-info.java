/** What apply reports of each table through the control topic. */
package dev.firn.apply.progress;
