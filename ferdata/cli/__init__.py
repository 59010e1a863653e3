"""The command line: each command parses, calls the library and prints.

Commands import the library themselves, so that `--help` stays quick.
"""

import io
import signal
import sys
from typing import Annotated

import typer

import ferdata
from ferdata.cli import (
    auditing,
    converting,
    creating,
    demo,
    evaluating,
    exporting,
    inspecting,
    splitting,
)
from ferdata.cli.printing import complain

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    inspecting.identify,
    converting.fetch,
    converting.convert,
    creating.create,
    creating.attach,
    inspecting.info,
    inspecting.verify,
    inspecting.check,
    splitting.protocols,
    splitting.split,
    splitting.folds,
    auditing.audit,
    evaluating.score,
    evaluating.table,
    evaluating.baseline,
    evaluating.leakage,
    exporting.export,
    auditing.report,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Facial-expression datasets as one HDF5 format, with each paper's split by name."""
    if version:
        print(f"ferdata {ferdata.__version__}")


def main() -> None:
    # A scheduler's time limit or a closed terminal then unwinds like Ctrl-C, and leaves no file.
    for each in signal.Signals:
        is_ignored = signal.getsignal(each) == signal.SIG_IGN  # as under nohup
        if each.name in ("SIGTERM", "SIGHUP") and not is_ignored:
            signal.signal(each, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the console cannot show is no failure.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ferdata")
    except (ferdata.FerdataError, OSError) as error:  # such as a full disk under the printed result
        complain(error)
        sys.exit(1)
