package dev.firn.sandbox.translate;

/** A value under the exact name by which a statement can refer to it. */
record Field(String name, Term term) {}
