"""A scheduler that is far away, behind a relay on loopback that delays each message."""

import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

from local_cluster import local_cluster

from mdl.search.budget import DEFAULT_WORK, Budget
from mdl.search.cluster import connect
from mdl.search.settings import Settings


def carry(source, sink, seconds):
    with suppress(OSError), closing(sink):
        while data := source.recv(1 << 20):
            time.sleep(seconds)
            sink.sendall(data)


@contextmanager
def relay(port, seconds):
    def serve():
        with suppress(OSError):
            while near := server.accept()[0]:
                far = socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=carry, args=(*ends, seconds), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


def test_results_arrive_from_a_distant_scheduler():
    budget = Budget(Settings(time_limit=60), DEFAULT_WORK)
    with (
        local_cluster(1) as (client, _),
        relay(int(client.scheduler.address.rpartition(":")[2]), 0.06) as address,
        connect(address, budget) as link,
    ):
        budget.start()
        assert link.run(len, [link.send(1)], [(), ()]) == [1, 1]
