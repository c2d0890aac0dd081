/** What the commands doctor, setup and teardown do for PostgreSQL. */
package dev.firn.source.postgres.admin;
