package dev.firn.sandbox.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a Snowflake Scripting block. SQL stays text until its variables have values. */
public sealed interface Step {
  /** Its steps start with its declarations. */
  record Block(List<Step> steps, List<Handler> handlers) implements Step {}

  record Handler(List<String> exceptions, List<Step> steps) {}

  record Sql(String text) implements Step {}

  /** A declaration, or an assignment to a variable that has one. */
  record Let(String name, boolean declares, @Nullable Type type, String value) implements Step {}

  record NamedException(String name, int code, String message) implements Step {}

  record If(String condition, List<Step> then, List<Step> otherwise) implements Step {}

  record Return(String value) implements Step {}

  /** Without a name, it raises again what is being handled. */
  record Raise(@Nullable String name) implements Step {}
}
