/** Snowflake's functions, each as DuckDB SQL or as a call into Java. */
package dev.firn.standin.translate.function;
