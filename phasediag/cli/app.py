"""The `phasediag` command: its subcommands and exit statuses."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from phasediag import __version__
from phasediag.cli import commands
from phasediag.cli.console import announce_warnings, say
from phasediag.cli.interrupt import run_interruptibly
from phasediag.cli.streams import guarded_streams
from phasediag.errors import ConvergenceError, InputError
from phasediag.runtime.resources import threads_are_set

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"phasediag {__version__}")
        raise typer.Exit


@app.callback()
def phasediag(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Phase diagrams of restricted and deep Boltzmann machines, from the replica equations.

    \b
    Examples:
      phasediag diagram
      phasediag solve --w 1.5 -T 0.5
      phasediag diagram --help
    """


def main() -> None:
    """Run a command. Exit with 0 if done, 1 if the computation failed, 2 on bad input."""
    # numba and matplotlib load very many lasting objects. Searching them for garbage, during the
    # imports and again at exit, would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with guarded_streams() as output:
        _drop_bad_thread_count()
        status = _run()
        output.flush()
        if output.failure and not isinstance(output.failure, BrokenPipeError):
            say(
                f"error: standard output could not be written ({output.failure.strerror}), "
                "so make room or send it elsewhere."
            )
    sys.exit(status or int(output.failure is not None))


def _drop_bad_thread_count() -> None:
    """numba would meet it with a traceback, as it is imported."""
    if not threads_are_set() and (text := os.environ.pop("NUMBA_NUM_THREADS", "")):
        say(f"warning: NUMBA_NUM_THREADS={text!r} is ignored. Set it to a whole number above 0.")


def _run() -> int | str | None:
    """Run the command, report what stopped it, and return its exit status."""
    try:
        with announce_warnings():
            run_interruptibly(lambda: app(prog_name="phasediag"))
    except SystemExit as stop:
        return stop.code
    except InputError as error:
        say(f"error: {error}")
        return 2
    except ConvergenceError as error:
        say(f"error: {error}")
    except OSError as error:
        say(f"error: {error.strerror if error.strerror and not error.filename else error}")
    except MemoryError:
        say("error: the memory ran out. Give a smaller problem or fewer workers, or more memory.")
    else:
        return 0
    return 1
