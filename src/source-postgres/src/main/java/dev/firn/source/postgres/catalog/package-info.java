/** The selected tables as the catalog defines them, and the publication that streams them. */
package dev.firn.source.postgres.catalog;
