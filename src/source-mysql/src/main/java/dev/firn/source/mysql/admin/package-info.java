/** What a MySQL server must allow, and how doctor checks it. */
package dev.firn.source.mysql.admin;
