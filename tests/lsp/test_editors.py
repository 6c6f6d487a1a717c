"""Real editors, set up with the files of editors/, show a finding and apply its fix."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import pytest

SET_UPS = Path(__file__).resolve().parents[2] / "editors"
DRIVERS = Path(__file__).resolve().parent / "editors"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ENVIRONMENTS = Path(os.environ.get("RANKLINT_FRAMEWORKS", CACHE / "ranklint/frameworks")).parent
HANG_SECONDS = 60
# The flags of code-server do not reach the extensions that are built into it.
OFFLINE = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "workbench.enableExperiments": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
}

on_request = pytest.mark.skipif(
    not os.environ.get("RANKLINT_ALL_EDITORS"), reason="`make test-editors` installs and runs this editor"
)


@pytest.fixture
def environment(ranklint, server_environment, tmp_path_factory):
    """With ranklint on PATH, and a home folder that holds nobody's settings."""
    ours = {name: value for name, value in server_environment.items() if not name.startswith("XDG_")}
    path = f"{ranklint.binary.parent}:{os.environ['PATH']}"
    return {**ours, "PATH": path, "HOME": str(tmp_path_factory.mktemp("home")), "LANG": "C.UTF-8"}


def run(environment, *words):
    done = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8", timeout=HANG_SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wait_for(condition, explain=str):
    deadline = time.monotonic() + HANG_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return value


def unusual(text):
    return text.replace("x, y in", "x, y, 𝑧 in").replace("\n", "\r\n").encode()


def test_neovim(ranklint, environment, buggy, correct):
    neovim = ENVIRONMENTS / "neovim/bin/nvim"
    if not neovim.exists():
        pytest.skip("Neovim is not installed; `make install-neovim` does that")
    ranklint.write({"train.py": unusual(buggy)})
    file = ranklint.folder / "train.py"
    seen = run(environment, neovim, "--clean", "-l", DRIVERS / "neovim.lua", SET_UPS / "neovim/ranklint.lua", file)
    assert seen == "missing-set-epoch for x, y, 𝑧 in loader"
    assert file.read_bytes() == unusual(correct)


@on_request
def test_helix(ranklint, environment, buggy, correct):
    ranklint.write({"train.py": unusual(buggy)})
    home = Path(environment["HOME"])
    shutil.copytree(SET_UPS / "helix", home / ".config/helix")

    def tmux(*words):
        return run(environment, "tmux", "-S", home / "tmux", *words)

    def press(*keys, until):
        tmux("send-keys", *keys)
        wait_for(lambda: until in tmux("capture-pane", "-p"), lambda: tmux("capture-pane", "-p"))

    tmux("new-session", "-d", "-x160", "-y40", "-c", ranklint.folder, ENVIRONMENTS / "editors/bin/hx", "train.py")
    try:
        press("", until="●")
        press("]", "d", until="missing-set-epoch")
        press("Space", "a", until="ignore on this line")
        press("Enter", until="sampler.set_epoch(epoch)")
        wait_for(lambda: "●" not in tmux("capture-pane", "-p"))
        press(":write", "Enter", until="written")
    finally:
        tmux("kill-server")
    assert (ranklint.folder / "train.py").read_bytes() == unusual(correct)


@on_request
def test_emacs(ranklint, environment, buggy, correct):
    ranklint.write({"train.py": unusual(buggy)})
    file = ranklint.folder / "train.py"
    loads = "-f", "package-initialize", "-l", SET_UPS / "emacs/ranklint.el", file, "-l", DRIVERS / "emacs.el"
    assert "missing-set-epoch" in run(environment, "emacs", "--batch", *loads)
    assert file.read_bytes() == unusual(correct)


@contextlib.contextmanager
def running(environment, log, *words):
    with log.open("w") as output:
        process = subprocess.Popen(words, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def install_language_client(folder):
    """Makes the copy of vscode-languageclient that VS Code's CSS extension bundles into a module."""
    [bundle] = ENVIRONMENTS.glob("editors/share/code-server/lib/vscode/extensions/css-*/client/dist/node/*Main.js")
    code = bundle.read_text()
    [name] = re.findall(r"new (\w+)\.LanguageClient\(", code)
    (folder / "node_modules/vscode-languageclient").mkdir(parents=True)
    (folder / "node_modules/vscode-languageclient/node.js").write_text(f"{code}\nmodule.exports = {name};\n")


@on_request
def test_vs_code(ranklint, environment, buggy, correct):
    """ranklint is only in a Python environment that is selected after the start."""
    head, name, rest = buggy.partition("def train")
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": text} for text in (head, name + rest)]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"language_info": {"name": "python"}}, "cells": cells}
    ranklint.write({"train.py": buggy, "train.ipynb": json.dumps(notebook), "environment/bin/python": ""})
    (ranklint.folder / "environment/bin/ranklint").symlink_to(ranklint.binary)
    home = Path(environment["HOME"])
    for source in SET_UPS / "vscode", DRIVERS / "vscode-driver", DRIVERS / "vscode-python":
        shutil.copytree(source, home / "extensions" / source.name, ignore=shutil.ignore_patterns("node_modules"))
    install_language_client(home / "extensions/vscode")
    for scope in "User", "Machine":
        (home / ".local/share/code-server" / scope).mkdir(parents=True)
        (home / ".local/share/code-server" / scope / "settings.json").write_text(json.dumps(OFFLINE))

    programs = ENVIRONMENTS / "editors/bin"
    environment = {**environment, "PATH": f"{programs}:{os.defpath}", "EXTENSIONS_GALLERY": "{}"}
    server = [programs / "code-server", "--bind-addr=127.0.0.1:0", "--auth=none", f"--extensions-dir={home}/extensions"]
    server += ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"]
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-port=0"]
    browser += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    log = home / "server.log"
    with running(environment, log, *server):
        address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()), log.read_text)[0]
        with running(environment, home / "browser.log", *browser, f"{address}?folder={quote(str(ranklint.folder))}"):
            wait_for((ranklint.folder / "seen.json").exists, log.read_text)
    seen = json.loads((ranklint.folder / "seen.json").read_text())
    assert seen == ["missing-set-epoch", correct, "missing-set-epoch", correct.removeprefix(head)]
