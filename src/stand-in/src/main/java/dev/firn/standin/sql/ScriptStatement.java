package dev.firn.standin.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a Snowflake Scripting block. SQL stays text until its variables have values. */
public sealed interface ScriptStatement {
  /** Its steps start with its declarations. */
  record Block(List<ScriptStatement> steps, List<Handler> handlers) implements ScriptStatement {}

  record Handler(List<String> exceptions, List<ScriptStatement> steps) {
    public boolean catches(String exception) {
      return exceptions.contains(exception) || exceptions.contains("OTHER");
    }
  }

  record Sql(String text) implements ScriptStatement {}

  /** A declaration, or an assignment to a variable that has one. */
  record Let(String name, boolean declares, @Nullable SqlType type, String value)
      implements ScriptStatement {}

  /** The declaration of a RESULTSET. */
  record ResultSet(String name) implements ScriptStatement {}

  /** Starts a child job for a RESULTSET. */
  record Async(String resultSet, String text) implements ScriptStatement {}

  record Await(String resultSet) implements ScriptStatement {}

  record NamedException(String name, int code, String message) implements ScriptStatement {}

  record If(String condition, List<ScriptStatement> then, List<ScriptStatement> otherwise)
      implements ScriptStatement {}

  record Repeat(List<ScriptStatement> steps, String until) implements ScriptStatement {}

  record Return(String value) implements ScriptStatement {}

  /** Without a name, it raises again what is being handled. */
  record Raise(@Nullable String name) implements ScriptStatement {}
}
