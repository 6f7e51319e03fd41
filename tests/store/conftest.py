import itertools

import pytest

from tests.store.released.stores import File, Schema


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, tmp_path, monkeypatch):
    """Makes a store that is not yet set up, on each database in turn."""
    monkeypatch.chdir(tmp_path)
    if request.param == "postgres":
        server = request.getfixturevalue("postgres_server")
        return lambda: Schema(server)
    numbers = itertools.count()
    return lambda: File(tmp_path / f"state-{next(numbers)}.db")
