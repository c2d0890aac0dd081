package dev.firn.cli;

import java.util.concurrent.Callable;

/**
 * A picocli command that another module adds to {@code firn}, through {@link
 * java.util.ServiceLoader}.
 */
public interface Subcommand extends Callable<Integer> {}
