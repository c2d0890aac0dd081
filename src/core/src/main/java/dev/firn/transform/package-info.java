/** The hooks at which a user's steps run, and the tables and rows that those steps make. */
package dev.firn.transform;
