/** The demo and sandbox commands, which only the full archive has. */
package dev.firn.demo;
