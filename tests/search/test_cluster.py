import socket
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from distributed import Client
from distributed.protocol.pickle import dumps
from local_cluster import local_cluster

import mdl
from mdl.errors import MdlError
from mdl.rules.cluster import remote, solver
from mdl.search import cluster as linking
from mdl.search.budget import Budget
from mdl.search.settings import Settings

CELLS = np.random.default_rng(0).integers(2, size=(400, 26))
LABELS = (CELLS[:, :5].sum(axis=1) > 2) ^ (np.random.default_rng(1).random(400) < 0.1)
LOOPBACK = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
PROBLEM = {"grammar": "trees", "rate": 0.0007, "max_depth": 5, "time_limit": 120, "threads": 1}


def test_a_cluster_proves_the_local_optimum_whatever_dies(caplog):
    expected = mdl.learn(CELLS, LABELS, **PROBLEM)
    assert expected.optimal
    take, reports = solver.SolverCluster._take, []

    def learn_killing(victim, cluster):
        def counted(self, *report):
            reports.append(report)
            if victim and len(reports) == 2:
                victim.kill()
                victim.wait()
            return take(self, *report)

        reports.clear()
        with (
            patch.object(solver.SolverCluster, "_take", counted),
            patch.multiple(solver, ROUND_SECONDS=0.005, _LOCAL_WORK=0),
        ):
            model = mdl.learn(CELLS, LABELS, **PROBLEM, cluster=cluster)
        assert len(reports) >= 2
        assert (model.optimal, model.bits, model.errors) == (True, expected.bits, expected.errors)

    with local_cluster(2) as (client, (scheduler, worker, _)):
        counted = mdl.learn(CELLS, LABELS, effort=0.03, cluster=client)
        assert counted.frontier == mdl.learn(CELLS, LABELS, effort=0.03).frontier
        learn_killing(None, client.scheduler.address)
        learn_killing(worker, client)
        assert "cluster is lost" not in caplog.text
        assert not any(client.run(lambda: len(remote._parts)).values())
        learn_killing(scheduler, client.scheduler.address)
        assert "cluster is lost" in caplog.text


def test_a_client_that_has_closed_is_a_lost_cluster(caplog):
    client = Client(processes=False, n_workers=1, **LOOPBACK)
    settings = Settings(cluster=client)
    with client, linking.connect(client, Budget(settings, 1)) as link:
        with pytest.raises(KeyError), link.or_give_up():
            raise KeyError
        client.close()
        with link.or_give_up():
            link.threads()
        assert "cluster is lost" in caplog.text
        link.is_up = True  # As when the search ends before it notices.
        link.tell_workers(dict)
    with pytest.raises(MdlError, match="the client is closed"):
        mdl.learn(CELLS, LABELS, cluster=client)


def test_a_score_is_the_same_on_a_cluster():
    X, y = CELLS[:300, :6], (CELLS[:300, 0] > CELLS[:300, 1]) ^ (CELLS[:300, 2] > 0)
    with (
        Client(processes=False, n_workers=1, **LOOPBACK) as client,
        patch.object(linking.Link, "run", autospec=True, side_effect=linking.Link.run) as run,
    ):
        remotely = mdl.risk(X, y, effort=0.1, cluster=client)
    assert run.called
    assert remotely.frontier == mdl.risk(X, y, effort=0.1).frontier


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as unused, patch.object(linking, "CONNECT_SECONDS", 0.3):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(MdlError, match=f"cannot use the Dask cluster at {address}"):
            mdl.learn(CELLS, LABELS, cluster=address)


def test_a_worker_with_another_version_is_refused():
    with (
        Client(processes=False, n_workers=1, **LOOPBACK) as client,
        patch.object(linking, "EDITION", "another"),
        pytest.raises(MdlError, match="does not have this version"),
    ):
        mdl.learn(CELLS, LABELS, cluster=client)


@pytest.mark.parametrize("stop", [{"effort": 0.03}, {"time_limit": 1}])
def test_a_worker_that_escaped_the_first_check_runs_no_task(stop, caplog):
    with (
        Client(processes=False, n_workers=1, **LOOPBACK) as client,
        patch.object(linking, "_check_workers"),
        patch.object(linking, "EDITION", "another"),
        patch.object(remote, "_writable", side_effect=AssertionError) as read,
    ):
        model = mdl.learn(CELLS, LABELS, cluster=client, **stop)
    read.assert_not_called()
    assert "does not have this version" in caplog.text
    assert len(model.frontier) > 1


def test_the_check_in_each_task_needs_no_mdl_on_the_worker():
    script = "import pickle, sys; sys.modules['mdl'] = None; pickle.load(sys.stdin.buffer)([], b'')"
    task = dumps(linking._checked_task())
    ended = subprocess.run([sys.executable, "-c", script], input=task, capture_output=True)
    assert b"ImportError: a worker does not have this version" in ended.stderr
