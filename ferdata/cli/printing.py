"""What the commands share: options, and where text goes."""

import getpass
import os
import shlex
import subprocess
import sys
from typing import Annotated

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace existing output.")]
Size = Annotated[int | None, typer.Option(help="Resize to this square.")]
Crop = Annotated[str | None, typer.Option(help="none, face, aligned or arcface.")]
Colour = Annotated[str | None, typer.Option("--colour", "--color", help="grey or rgb.")]
Storage = Annotated[str | None, typer.Option(help="array or encoded.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def show(result: object, text: str, json: bool) -> None:
    print(as_json(result) if json else text)


def as_json(result: object) -> str:
    import json

    import msgspec

    # In ASCII, which every console can show.
    return json.dumps(msgspec.to_builtins(result, enc_hook=str), indent=2)


def remark(text: object) -> None:
    print(text, file=sys.stderr)


def complain(error: Exception) -> None:
    remark(f"Error: {error}")


def command(*words: object) -> str:
    """A command that can be pasted into this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["ferdata", *map(str, words)])


def ask_password(archive: str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        return ""
    return getpass.getpass(f"Password for {archive} (Enter skips it): ")
