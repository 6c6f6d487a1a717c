"""`start` gives an Editor: pytest-lsp's client on `ranklint server`, in the folder of the `ranklint` fixture.

The editor keeps its own copy of each text, and counts positions by itself, so that a wrong one shows as wrong text.
"""

import asyncio
import os
import re

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import ClientServerConfig, LanguageClient
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

HANG_SECONDS = 60
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
LANGUAGES = {"py": "python", "c": "c", "h": "c", "cpp": "cpp", "cu": "cuda-cpp"}
CONVERTER = default_converter()  # shared, since a new one takes longer to warm up than a test to run


def capabilities(encoding, pulls, resolves, versioned, markdown, configurable):
    actions = {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}} if resolves else {}
    return {
        "general": {"positionEncodings": [encoding]},
        "workspace": {
            "configuration": configurable,
            "workspaceFolders": True,
            "workspaceEdit": {"documentChanges": versioned},
            "didChangeWatchedFiles": {"dynamicRegistration": True},
            "diagnostics": {"refreshSupport": pulls},
            "inlayHint": {"refreshSupport": True},
        },
        "textDocument": {
            "codeAction": actions,
            "hover": {"contentFormat": ["markdown" if markdown else "plaintext"]},
            **({"diagnostic": {}} if pulls else {}),
        },
    }


class Editor:
    def __init__(self, folder, encoding):
        self.folder, self.encoding = folder, encoding
        self.texts, self.versions = {}, {}
        self.published, self.registered, self.hint_refreshes = [], [], 0

    def make_client(self):
        client = LanguageClient(converter_factory=lambda: CONVERTER)

        def record(params):
            self.published.append(params)

        register_lsp_features(client, {**DEFAULT_CLIENT_FEATURES, types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: record})

        @client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registered += params.registrations

        @client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(params):
            self.hint_refreshes += 1

        return client

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def typed(self, method, params):
        return CONVERTER.structure(params, types.METHOD_TO_TYPES[method][2])

    def notify(self, method, **params):
        self.client.protocol.notify(method, self.typed(method, params))

    async def request(self, method, name, **params):
        typed = self.typed(method, {"textDocument": {"uri": self.uri(name)}, **params})
        return await asyncio.wait_for(self.client.protocol.send_request_async(method, typed), HANG_SECONDS)

    def units(self, text):
        return len(text.encode()) if self.encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    def position(self, text, offset):
        lines = re.split("\r\n|\r|\n", text[:offset])
        return {"line": len(lines) - 1, "character": self.units(lines[-1])}

    def offset(self, text, position):
        start = [0, *(end.end() for end in re.finditer("\r\n|\r|\n", text))][position.line]
        return next(at for at in range(start, len(text) + 1) if self.units(text[start:at]) == position.character)

    def range_of(self, name, part):
        text = self.texts[self.uri(name)]
        start = text.index(part)
        return {"start": self.position(text, start), "end": self.position(text, start + len(part))}

    def text_at(self, name, span):
        text = self.texts[self.uri(name)]
        return text[self.offset(text, span.start) : self.offset(text, span.end)]

    def item(self, name, text, language=None):
        uri = self.uri(name)
        self.texts[uri], self.versions[uri] = text, 1
        language = language or LANGUAGES.get(name.rpartition(".")[2], "python")
        return {"uri": uri, "languageId": language, "version": 1, "text": text}

    def open(self, name, text=None, language=None):
        text = (self.folder / name).read_bytes().decode() if text is None else text
        self.notify("textDocument/didOpen", textDocument=self.item(name, text, language))

    def close(self, name):
        self.notify("textDocument/didClose", textDocument={"uri": self.uri(name)})

    def next_version(self, name):
        self.versions[self.uri(name)] += 1
        return {"uri": self.uri(name), "version": self.versions[self.uri(name)]}

    def change_of(self, name, old, new):
        """Replaces the first `old`, and returns an event that leaves out the start that the two have in common."""
        text = self.texts[self.uri(name)]
        start, same = text.index(old), len(os.path.commonprefix([old, new]))
        self.texts[self.uri(name)] = text.replace(old, new, 1)
        span = {"start": self.position(text, start + same), "end": self.position(text, start + len(old))}
        return {"range": span, "text": new[same:]}

    def send_changes(self, name, *changes):
        self.notify("textDocument/didChange", textDocument=self.next_version(name), contentChanges=list(changes))

    def edit(self, name, old, new):
        self.send_changes(name, self.change_of(name, old, new))

    def replace(self, name, text):
        self.texts[self.uri(name)] = text
        self.send_changes(name, {"text": text})

    def save(self, name):
        text = self.texts[self.uri(name)]
        (self.folder / name).write_bytes(text.encode())
        self.notify("textDocument/didSave", textDocument={"uri": self.uri(name)}, text=text)

    def announce(self, name):
        self.notify("workspace/didChangeWatchedFiles", changes=[{"uri": self.uri(name), "type": 2}])

    async def until(self, condition):
        async with asyncio.timeout(HANG_SECONDS):
            while not (value := condition()):
                assert not self.client.stopped, "the server has ended"
                await asyncio.sleep(0.002)
        return value

    def latest(self, name):
        return next((params for params in reversed(self.published) if params.uri == self.uri(name)), None)

    async def pushed(self, name, codes=None):
        """The diagnostics of the text's current version; with `codes`, once they are those."""

        def arrived():
            params = self.latest(name)
            is_current = params and params.version in (None, self.versions.get(self.uri(name)))
            return is_current and codes in (None, [each.code for each in params.diagnostics]) and params

        return list((await self.until(arrived)).diagnostics)

    async def pulled(self, name):
        return list((await self.request("textDocument/diagnostic", name)).items)

    async def codes(self, name):
        return [each.code for each in await self.pulled(name)]

    async def actions(self, name, part, only=None):
        context = {"diagnostics": [], **({"only": only} if only else {})}
        span = self.range_of(name, part)
        return list(await self.request("textDocument/codeAction", name, range=span, context=context))

    async def hints(self, name):
        """The label of each hinted line."""
        text = self.texts[self.uri(name)]
        hints = await self.request("textDocument/inlayHint", name, range=self.range_of(name, text))
        return {text[: self.offset(text, hint.position)].splitlines()[-1].strip(): hint.label for hint in hints}

    async def edited_by(self, action):
        """The new text of each file or cell that the action edits."""
        edit = action.edit or (await self.client.code_action_resolve_async(action)).edit
        for change in edit.document_changes or []:
            assert change.text_document.version == self.versions.get(change.text_document.uri)
        by_uri = edit.changes or {each.text_document.uri: each.edits for each in edit.document_changes}
        on_disk = {path.as_uri(): path for path in self.folder.rglob("*")}
        texts = {}
        for uri, edits in by_uri.items():
            text = old = self.texts[uri] if uri in self.texts else on_disk[uri].read_bytes().decode()
            for each in reversed(sorted(edits, key=lambda each: each.range.start)):
                start, end = self.offset(old, each.range.start), self.offset(old, each.range.end)
                text = text[:start] + each.new_text + text[end:]
            texts[uri] = text
        return texts


@pytest.fixture
def tmp_path(tmp_path):
    """Every test's paths have a space, and a character outside the BMP."""
    (tmp_path / "my project 🚂").mkdir()
    return tmp_path / "my project 🚂"


@pytest.fixture
def server_environment():
    return {**os.environ, **SANITIZER_OPTIONS}


@pytest_asyncio.fixture
async def start(ranklint, server_environment):
    editors = []

    async def start(
        *,
        folders=(".",),
        settings=None,
        configuration=None,
        encoding="utf-16",
        pulls=False,
        resolves=True,
        versioned=True,
        markdown=True,
        announced=None,
    ):
        editor = Editor(ranklint.folder, encoding)
        config = ClientServerConfig([str(ranklint.binary), "server"], editor.make_client, server_environment)
        editor.client = await config.start()
        editors.append(editor)
        for folder, own in (configuration or {}).items():
            editor.client.set_configuration(own, section="ranklint", scope_uri=editor.uri(folder))
        params = editor.typed(
            "initialize",
            {
                "capabilities": capabilities(encoding, pulls, resolves, versioned, markdown, configuration is not None),
                "workspaceFolders": [{"uri": editor.uri(folder), "name": folder} for folder in folders],
                "initializationOptions": {"settings": settings},
            },
        )
        params.capabilities = announced or params.capabilities
        editor.server = await asyncio.wait_for(editor.client.initialize_session(params), HANG_SECONDS)
        return editor

    yield start
    for editor in editors:
        try:
            await asyncio.wait_for(editor.client.shutdown_session(), HANG_SECONDS)
        finally:
            editor.client._server.stdin.close()
            await editor.client.stop()
        assert editor.client._server.returncode == 0


@pytest.fixture
def split():
    """missing-set-epoch over two files: it lies in engine.py, has a note in train.py, and shows only from there."""
    return {
        "engine.py": """\
import torch


def run_epoch(model, loader, optimizer):
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
""",
        "train.py": """\
import torch
from torch.utils.data import DataLoader, DistributedSampler

from engine import run_epoch


def train(net, dataset, rate):
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    sampler = DistributedSampler(dataset)
    loader = DataLoader(dataset, sampler=sampler)
    for epoch in range(10):
        run_epoch(model, loader, optimizer)
""",
    }


@pytest.fixture
def summing():
    """A trainer whose one finding is missing-global-average, with an unsafe fix."""
    return """\
import torch
import torch.distributed as dist


def train(model, loader, rate):
    dist.init_process_group("gloo")
    world = dist.get_world_size()
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    for x, y in loader:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x), y)
        loss.backward()
        for parameter in model.parameters():
            dist.all_reduce(parameter.grad)
        optimizer.step()
"""


@pytest.fixture
def in_c():
    """A program whose one finding is unawaited-collective, with a safe fix."""
    return """\
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  float local[4] = {1, 2, 3, 4}, total[4];
  MPI_Request request;
  MPI_Iallreduce(local, total, 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request);
  printf("%f\\n", total[0]);
  MPI_Finalize();
  return 0;
}
"""


@pytest.fixture
def slow(buggy):
    """A text whose analysis outlasts the reading of the next few messages by far."""
    return "".join(buggy.replace("def train", f"def train{number}") for number in range(300))
