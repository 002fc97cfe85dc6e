"""Helpers that several test packages use."""

import os
import subprocess
import sys
import time

import pytest


def need(present, reason):
    """Skip a test whose optional part is missing, except in CI, which must have every part."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def potato(*words, cwd=None, env=None, stdin=None):
    """Run the command as a user does."""
    return subprocess.run(
        [sys.executable, "-m", "potato", *map(str, words)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )


def eventually(find):
    """Wait for `find` to return something."""
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found
