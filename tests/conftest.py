from collections.abc import Iterator

import pytest
from support.asking import echo
from support.providers import ProviderServer


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch) -> Iterator[ProviderServer]:
    """Stands in for every provider, and echoes the prompt until a test sets `respond`."""
    with ProviderServer(echo) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running
