package dev.firn.cli;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PrintingCommand;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints a completion script for bash and zsh.",
    footer = "  source <(firn completion)")
final class CompletionCommand extends PrintingCommand {
  @Override
  public Integer call() {
    out().print(AutoComplete.bash("firn", Firn.commandLine()));
    return ExitCodes.OK;
  }
}
