"""The action's step that explains, and GitLab's line, run as their runners would run them."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml
from repositories import commit, environment

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture
def run(ranklint, correct, tmp_path_factory):
    """Runs a script in a project whose last commit doubles the batch, with ranklint installed as the action does it."""
    ranklint.write({"my app/train.py": correct.replace("sampler=sampler", "8, sampler=sampler")})
    base = commit(ranklint.folder)
    ranklint.write({"my app/train.py": correct.replace("sampler=sampler", "16, sampler=sampler")})
    commit(ranklint.folder)
    job = tmp_path_factory.mktemp("job")
    (job / "ranklint/bin").mkdir(parents=True)
    (job / "ranklint/bin/ranklint").symlink_to(ranklint.binary)
    (job / "summary").touch()

    def run(script, **given):
        variables = environment(RUNNER_TEMP=str(job), GITHUB_STEP_SUMMARY=str(job / "summary"), SINCE=base)
        variables |= {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
            "PATH": f"{job}/ranklint/bin:{variables['PATH']}",
            **given,
        }
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=ranklint.folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, (job / "summary").read_text()

    return run


def explaining_step():
    steps = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]
    return next(step["run"] for step in steps if step["name"] == "Explain")


def test_the_summary_says_what_has_changed(run):
    _, summary = run(explaining_step(), ARGS="'my app' --ranks 64")
    assert "## What changes in the training" in summary
    assert "global batch 512 -> 1,024; rate unchanged" in summary


def test_a_failure_warns_and_no_argument_is_run(run, ranklint):
    printed, summary = run(explaining_step(), ARGS="$(touch ran) ; touch ran")
    assert printed.startswith("::warning") and summary == ""
    assert not (ranklint.folder / "ran").exists()


def test_gitlab_gets_the_file_that_it_exposes(run, ranklint):
    page = (REPOSITORY / "docs/ci.md").read_text()
    job = yaml.safe_load(re.findall("```yaml\n(.*?)```", page, re.DOTALL)[-1])["ranklint"]
    run(next(line for line in job["script"] if "explain" in line))
    (exposed,) = job["artifacts"]["paths"]
    assert "global batch 8*W -> 16*W" in (ranklint.folder / exposed).read_text()
