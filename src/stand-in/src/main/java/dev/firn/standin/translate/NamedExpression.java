package dev.firn.standin.translate;

/** A value under the exact name by which a statement can refer to it. */
public record NamedExpression(String name, TypedExpression term) {}
