/** MariaDB as a source: all in which it differs from MySQL. */
package dev.firn.source.mariadb;
