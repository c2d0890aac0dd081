/** The tables as they were defined at the stream's position, and as the server defines them now. */
package dev.firn.source.mysql.catalog;
