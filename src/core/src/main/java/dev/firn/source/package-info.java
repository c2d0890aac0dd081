/** What capture and verify need from a source database, with one sub-package for each engine. */
package dev.firn.source;
