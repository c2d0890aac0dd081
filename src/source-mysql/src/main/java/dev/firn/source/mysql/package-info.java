/** MySQL as a source: its binlog, its catalog, and reads of its tables. */
package dev.firn.source.mysql;
