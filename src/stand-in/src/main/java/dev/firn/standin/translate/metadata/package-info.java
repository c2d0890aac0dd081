/** The answers to SHOW, DESCRIBE and INFORMATION_SCHEMA. */
package dev.firn.standin.translate.metadata;
