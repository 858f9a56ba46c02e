"""The product as users get it: the demo, a wheel, a git URL."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.commands import Process
from tests.support.common import ROOT, document, event, write_lines


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_prints_scores():
    shown = run(sys.executable, "-m", "examples.demo", cwd=ROOT)
    assert "synthetic" in shown and "tool calls failed" in shown
    traced = shown.partition("$ evalfleet explain synthetic-traced")[2].partition("$ ")[0]
    assert "440 tokens" in traced and traced.count(" scored ") == 3
    assert "! not_agreed (refund_rules)" in shown


def repository_of_the_working_tree(folder):
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).split():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder
    for step in ["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "Test"]:
        run(*git, *step)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_serves_deploys_and_scores(tmp_path, source):
    """The dependencies are borrowed from this environment; the project itself is not."""
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    alone = "--no-deps", "--no-build-isolation"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    [site] = tmp_path.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        run(*pip, "wheel", *alone, "--wheel-dir", tmp_path, ROOT)
        [wanted] = tmp_path.glob("*.whl")
    else:
        wanted = f"git+file://{repository_of_the_working_tree(tmp_path / 'repository')}"
    python, command = tmp_path / "env/bin/python", str(tmp_path / "env/bin/evalfleet")
    run(python, *pip[1:], "install", "--ignore-installed", *alone, wanted, cwd=tmp_path)
    assert Path(
        run(python, "-c", "import fleet; print(fleet.__file__)", cwd=tmp_path)
    ).is_relative_to(site)

    with Process(tmp_path, command=(command,)) as server:
        here = {"env": server.client_env, "cwd": tmp_path}
        run(command, "deploy", ROOT / "examples/evals/tokens.toml", **here)
        sessions = write_lines(
            tmp_path / "s.jsonl",
            [document("s1", event("model_response", input_tokens=3, output_tokens=4))],
        )
        assert "7 tokens" in run(command, "submit", sessions, "--wait", **here)
