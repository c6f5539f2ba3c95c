"""Running `goalsearch` on a data folder. Each helper checks the exit code and gives the output."""

import os
import subprocess
import sys

from click.testing import CliRunner

from searchapp.cli import main


def run(folder, *arguments, exit_code=0, **settings):
    """In this process, which saves a second of imports."""
    words = [str(word) for word in ("--data", folder, *arguments)]
    result = CliRunner().invoke(main, words, env=variables(settings), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def goalsearch(folder, *arguments, exit_code=0, **settings):
    """In a process of its own, for tests of locks, kills and all that reaches the terminal."""
    command = [sys.executable, "-m", "searchapp", "--data", folder, *arguments]
    done = subprocess.run(
        command, env=os.environ | variables(settings), capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done.stdout + done.stderr


def variables(settings):
    return {f"GOALSEARCH_{name.upper()}": str(value) for name, value in settings.items()}
