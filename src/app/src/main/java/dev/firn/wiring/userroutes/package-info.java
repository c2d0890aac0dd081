/** Loads and checks the user's own routes and kamelets. */
package dev.firn.wiring.userroutes;
