/** Decodes the binlog's row images, and gives MySQL's values Firn's forms. */
package dev.firn.source.mysql.value;
