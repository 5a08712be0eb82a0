"""The static program's tests use the simulated lab, as the end-to-end tests do."""

import pytest

import plane

pytest.register_assert_rewrite("harness")

from harness import fixtures  # noqa: E402


def pytest_sessionstart(session: pytest.Session) -> None:
    fixtures.start_lab(session, plane.temporary())


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(fixtures)
