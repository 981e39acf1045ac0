"""Peak memory of `acceptance bench`, driver and worker together: with huge prompts, and over many requests. Linux only.

python benchmarks/load_memory.py
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from timing import metronome

# Input tokens, concurrency, requests, the server's wait before its first token in ms, and TLS
CASES = [
    (1_000_000, 64, 128, 2000, False),
    (1_000_000, 64, 128, 2000, True),
    (1000, 64, 10_000, 1, False),
    (1000, 64, 100_000, 1, False),
]


def children(pid):
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            yield from map(int, (task / "children").read_text().split())


def peak_mb(pid):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return 0


def is_worker(pid):
    with suppress(OSError):
        return b"acceptance.load.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def measure(tokens, concurrency, requests, wait_ms, tls):
    with tempfile.TemporaryDirectory() as name, metronome(Path(name), wait_ms, 1, 8, tls) as url:
        flags = f"--base-url {url}/v1 --model metronome --input-tokens {tokens} --output-tokens 8 --json out.json "
        flags += f"--concurrency {concurrency} --requests {requests}" + " --ca-bundle metronome.pem" * tls
        command = [sys.executable, "-m", "acceptance", "bench", *flags.split()]
        driver = worker = 0
        with subprocess.Popen(command, cwd=name, stdout=subprocess.DEVNULL) as bench:
            while bench.poll() is None:
                driver = max(driver, peak_mb(bench.pid))
                worker = max([worker, *map(peak_mb, filter(is_worker, children(bench.pid)))])
                time.sleep(0.02)
        found = json.loads((Path(name) / "out.json").read_text())
    print(
        f"| {tokens:,}{', TLS' * tls} | {found['max_concurrent_requests']} | {found['completed']:,} "
        f"| {driver:.0f} | {worker:.0f} | {driver + worker:.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| Input tokens | In flight | Completed | Driver, MB | Worker, MB | Together |\n|---|---|---|---|---|---|")
    for case in CASES:
        measure(*case)
