/**
 * What capture and verify need from a source database, and what the engines, each a module of its
 * own, share.
 */
package dev.firn.source;
