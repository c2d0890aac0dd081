/** Applies the binlog's DDL to the catalog; only this package knows Debezium's grammar. */
package dev.firn.source.mysql.ddl;
