"""The package as a user gets it: outside the checkout, and without extras."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads every dependency: set CI=true to run it")
def test_it_installs_from_a_wheel_and_from_a_git_url_and_the_demo_runs(tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / "bin"
    installed = []
    for source in (*tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"):
        run(programs / "pip", "uninstall", "--yes", "bearingd")
        run(programs / "pip", "install", "--no-compile", source)
        installed.append(run(programs / "pip", "show", "--files", "bearingd").partition("Files:")[2].split())
    assert all("monitor/report/templates/parts.html" in files for files in installed)
    assert "torch" not in run(programs / "pip", "list")
    shown = run(programs / "bearingd", "demo", "--duration", "30", cwd=tmp_path)
    assert "raised" in shown and "healthy" in shown
