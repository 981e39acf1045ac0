"""The `acceptance` command. Each subcommand lives with its subject, and is imported only when it is named."""

import argparse
import sys
from importlib import import_module

from acceptance import __version__
from acceptance.errors import SetupError

# Each module has add_arguments(parser) and run(args) -> exit status.
_COMMANDS = {
    "init": ("runner.init", "lay out a project in this folder"),
    "plan": ("runner.plan_command", "show what a run will send and cost, offline"),
    "bench": ("runner.bench", "measure latency and throughput"),
    "compare": ("reporting.compare", "set runs side by side"),
    "verify": ("runner.verify", "recompute a run's verdict and check its digest, offline"),
    "history": ("nightly.history", "show each clause over time"),
    "simulate": ("commands.simulate", "serve the built-in endpoint on loopback"),
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="acceptance",
        description="Does a managed LLM endpoint keep its promises?",
        epilog="The checks themselves run with: pytest -m acceptance --criteria=FILE",
    )
    parser.add_argument("--version", action="version", version=f"endpoint-acceptance {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module, purpose) in _COMMANDS.items():
        subparser = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if argv[:1] == [name]:
            command = import_module(f"acceptance.{module}")
            command.add_arguments(subparser)
    args = parser.parse_args(argv)
    try:
        return int(command.run(args))
    except SetupError as mistake:
        print(f"ERROR: {mistake}", file=sys.stderr)
        return 4
    except KeyboardInterrupt:
        return 130
