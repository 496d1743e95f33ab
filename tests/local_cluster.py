"""A real Dask scheduler and worker processes on loopback, started as a user would start them."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client


@contextmanager
def local_cluster(workers):
    """Yields a client, and the processes: the scheduler's, then each worker's."""
    with ExitStack() as stack:
        card = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "scheduler.json"

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        processes = [start("scheduler", "--port", "0", "--scheduler-file", card)]
        for _ in range(600):
            if card.exists() and card.read_text().rstrip().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(card.read_text())["address"]
        processes += [
            start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(workers)
        ]
        client = stack.enter_context(Client(address, set_as_default=False, timeout=10))
        client.wait_for_workers(workers, timeout=60)
        yield client, processes
