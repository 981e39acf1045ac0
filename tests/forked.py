"""pytest in a process of its own, forked from one that has loaded the slow libraries and nothing of ours."""

import gc
import multiprocessing
import os
import sys

import pytest

_LIBRARIES = ["openai", "numpy", "aiohttp.web", "jsonschema", "jinja2", "rich.table", "tiktoken", __name__]
_QUIET = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest", "-W", "ignore::pytest.PytestAssertRewriteWarning"]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(_LIBRARIES)


def start(folder, arguments, environment, output):
    process = _FORKS.Process(target=_main, args=(folder, arguments, environment, output))
    process.start()
    return process


def _main(folder, arguments, environment, output):
    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, str(folder))  # as `python -m pytest` does
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.argv = ["pytest", *_QUIET, *arguments]
    sys.exit(int(pytest.console_main()))
