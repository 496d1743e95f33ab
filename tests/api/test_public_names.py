import pytest

import mdl


def test_every_public_name_resolves():
    for name in mdl.__all__:
        assert getattr(mdl, name).__name__.removeprefix("mdl.") == name
    with pytest.raises(AttributeError):
        _ = mdl.lern
