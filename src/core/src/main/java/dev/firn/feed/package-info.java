/** The classes that the source kamelets, and so users' copies of them, name in full. */
package dev.firn.feed;
