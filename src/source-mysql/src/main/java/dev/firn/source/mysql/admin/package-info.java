/** What a MySQL server must allow, and what the commands doctor and setup do for it. */
package dev.firn.source.mysql.admin;
