/** Where an account is, and the key pair and proxy with which a user reaches it. */
package dev.firn.snowflake.auth;
