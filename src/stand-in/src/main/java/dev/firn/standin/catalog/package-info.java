/** What exists in the account, under exact names, and how a session refers to it. */
package dev.firn.standin.catalog;
