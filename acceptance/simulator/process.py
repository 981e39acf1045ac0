"""The simulator in a child process, where its work cannot disturb the client's clock."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from acceptance.simulator.settings import Settings

# The child imports from where its parent does, whatever the current folder holds.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_parent; serve_parent()"


@contextmanager
def spawn(settings: Settings) -> Iterator[str]:
    """Yields the base URL. The child has its own session, so Ctrl-C at the terminal does not reach it."""
    command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(settings.model_dump_json().encode() + b"\n")
            child.stdin.flush()
            base_url = child.stdout.readline().decode().strip()
            if not base_url:
                raise ChildProcessError(f"The simulator exited with status {child.wait()} before it began to serve.")
            yield base_url
        finally:
            child.kill()


def serve_parent() -> None:
    from acceptance.simulator.server import Simulator

    with Simulator(Settings.model_validate_json(sys.stdin.buffer.readline())) as simulator:
        print(simulator.base_url, flush=True)
        sys.stdin.buffer.read()  # the pipe closes when the parent dies, however it dies
