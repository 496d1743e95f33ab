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
    """The collected tests and their modules never die, so the cycle collector may skip them."""
    gc.freeze()
