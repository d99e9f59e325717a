"""The `scanner` and `asset_scanner` commands, and their exit statuses."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from scanner_core.api.errors import ConfigError, ScannerError, reason
from scanner_core.api.redaction import redact
from scanner_core.cli.printing import say
from scanner_core.engine import registry


class _Commands(click.Group):
    """Loads a command only when it is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return registry.qualified_names("command")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            command: click.Command = registry.load_plugin("command", cmd_name)
        except ConfigError as error:
            if registry.entry_points("command", cmd_name):
                return _broken(cmd_name, error)
            if ctx.resilient_parsing:  # The shell is completing a misspelt command.
                return None
            raise
        return command


def _broken(name: str, error: ConfigError) -> click.Command:
    @click.command(name, help=f"Broken: {error}", context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1)
    def refuse(arguments: Sequence[str]) -> None:
        raise error

    return refuse


def _print_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing:
        from click.shell_completion import shell_complete

        ctx.exit(shell_complete(ctx.command, {}, "scanner", "_SCANNER_COMPLETE", f"{shell}_source"))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="scanner-core")
@click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    help="Show the traceback of each error and failure.",
)
@click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish"]),
    expose_value=False,
    callback=_print_completion,
    help="Print the script that completes commands in this shell.",
)
def scanner() -> None:
    """Turn a tree of files into a searchable catalogue, and keep it true."""


def main() -> NoReturn:
    _exit(scanner, "scanner")


def asset_scanner() -> NoReturn:
    _exit(registry.load_plugin("command", "run"), "asset_scanner")


def _exit(command: click.Command, name: str) -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin after an import.
    # A run makes millions of containers and hardly a cycle.
    gc.freeze()
    gc.set_threshold(100_000)
    status = invoke(command, sys.argv[1:], name)
    gc.freeze()  # Leaving need not walk all that was imported.
    sys.exit(status)


def invoke(command: click.Command, arguments: Sequence[str], name: str = "scanner") -> int:
    """Run a command line, and return its exit status."""
    if "--debug" in arguments:
        from scanner_core.engine.workflow.failures import show_tracebacks

        show_tracebacks(True)
    try:
        rest = [each for each in arguments if each != "--debug"]
        return int(command.main(rest, name, standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        say(f"error: {redact(' '.join(error.format_message().split()))}")
        if isinstance(error, click.UsageError) and error.ctx:
            say(f"{error.ctx.get_usage()}\nFor more: {error.ctx.command_path} --help")
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted. What a catalog holds so far is kept for the next run.")
        return 130
    except BrokenPipeError:  # As with `| head`. Nothing may be flushed at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except Exception as error:
        if "--debug" in arguments:
            import traceback

            say(redact(traceback.format_exc()))
        if isinstance(error, ConfigError):
            for message in error.args:
                say(f"error: {redact(message)}")
            return 2
        advice = "" if isinstance(error, ScannerError | OSError) else " (--debug shows where)"
        say(f"error: {reason(error)}{advice}")
        return 1
