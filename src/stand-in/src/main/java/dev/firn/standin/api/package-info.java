/** What the HTTP APIs share: a request, its errors, and the check of a key-pair JWT. */
package dev.firn.standin.api;
