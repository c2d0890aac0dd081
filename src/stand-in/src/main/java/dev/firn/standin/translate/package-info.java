/**
 * Checks queries and DML against the catalog, infers their types and writes them as DuckDB SQL. No
 * name of the user's reaches DuckDB: every column of a statement gets a made-up, unique one.
 */
package dev.firn.standin.translate;
