import gc

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def no_terminal_width(monkeypatch):
    """Programs are laid out to this width, which readline hands on to pytest's workers."""
    monkeypatch.setenv("COLUMNS", "100")


def pytest_collection_finish():
    """The cycle collector may skip the tests and their modules, which never die, and run seldom."""
    gc.freeze()
    gc.set_threshold(50_000)
