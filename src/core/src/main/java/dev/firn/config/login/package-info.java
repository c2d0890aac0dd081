/** What Firn logs in to a source with. */
package dev.firn.config.login;
