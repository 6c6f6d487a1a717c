"""What no well-made client sends, and what must arrive in one piece. These tests write the bytes themselves."""

import json
import select
import subprocess

import pytest

HANG_SECONDS = 60
START = {"line": 0, "character": 0}


def framed(body):
    body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Wire:
    def __init__(self, process, uri):
        self.process, self.file = process, {"uri": uri}

    def send(self, *messages):
        data = b"".join(each if isinstance(each, bytes) else framed(each) for each in messages)
        while data:
            data = data[self.process.stdin.write(data) :]

    def receive(self):
        assert select.select([self.process.stdout], [], [], HANG_SECONDS)[0], "the server is silent"
        left = int(self.process.stdout.readline().removeprefix(b"Content-Length: "))
        assert self.process.stdout.readline() == b"\r\n"
        body = b""
        while len(body) < left:
            body += self.process.stdout.read(left - len(body))
        return json.loads(body)

    def response(self):
        while "method" in (message := self.receive()):
            pass
        return message

    def error(self):
        response = self.response()
        return response["id"], response["error"]["code"]

    def opening(self, text):
        item = {**self.file, "languageId": "python", "version": 1, "text": text}
        return {"method": "textDocument/didOpen", "params": {"textDocument": item}}

    def changing(self, *changes):
        params = {"textDocument": {**self.file, "version": 2}, "contentChanges": changes}
        return {"method": "textDocument/didChange", "params": params}

    def asking(self, id, method, **params):
        return {"id": id, "method": f"textDocument/{method}", "params": {"textDocument": self.file, **params}}

    def codes(self):
        self.send(self.asking("codes", "diagnostic"))
        return [each["code"] for each in self.response()["result"]["items"]]


@pytest.fixture
def fresh(ranklint, server_environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([ranklint.binary, "server", "--stdio"], env=server_environment, **pipes) as process:
        yield Wire(process, (ranklint.folder / "train.py").as_uri())
        process.stdin.close()
        process.stdout.close()
        assert process.wait(HANG_SECONDS) in (0, 1)


@pytest.fixture
def wire(fresh):
    fresh.send({"id": 0, "method": "initialize", "params": {"capabilities": {}}})
    assert fresh.response()["result"]["serverInfo"]["name"] == "ranklint"
    return fresh


BAD_MESSAGES = {
    "not JSON": (framed(b"{nonsense"), None, -32700),
    "empty": (framed(b""), None, -32700),
    "not UTF-8": (framed(b'{"method": "\xff"}'), None, -32700),
    "nested without end": (framed(b"[" * 100_000), None, -32700),
    "no header": (b'{"jsonrpc": "2.0"}', None, -32700),
    "no length": (b"Content-Type: text\r\n\r\n{}", None, -32700),
    "negative length": (b"Content-Length: -2\r\n\r\n{}", None, -32700),
    "endless header": (b"X" * 100_000, None, -32700),
    "length that nothing follows": (b"Content-Length: 99999999999999999999999\r\n\r\n", None, -32600),
    "batch": (framed(b"[]"), None, -32600),
    "other version": (framed({"jsonrpc": "1.0", "id": 1, "method": "shutdown"}), 1, -32600),
    "no method": (framed({"id": 1}), 1, -32600),
    "object as id": (framed({"id": {}, "method": "shutdown"}), None, -32600),
    "unknown method": (framed({"id": "a", "method": "textDocument/rename"}), "a", -32601),
    "unknown $ method": (framed({"id": 1, "method": "$/unknown"}), 1, -32601),
    "no params": (framed({"id": 1, "method": "textDocument/hover"}), 1, -32602),
    "second initialize": (framed({"id": 1, "method": "initialize", "params": {}}), 1, -32600),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_gets_its_error_and_the_server_goes_on(wire, buggy, name):
    data, id, code = BAD_MESSAGES[name]
    wire.send(data, wire.opening(buggy))
    assert wire.error() == (id, code)
    assert wire.codes() == ["missing-set-epoch"]


def test_an_oversized_message_is_dropped(wire, buggy):
    wire.send(framed(b'"Content-Length: 2\\r\\n\\r\\n' + b" " * 2**26 + b'"'), wire.opening(buggy))
    assert wire.error() == (None, -32600)
    assert wire.codes() == ["missing-set-epoch"]


def test_notifications_of_any_shape_are_survived(wire, buggy):
    methods = [
        f"{kind}Document/did{what}" for kind in ("text", "notebook") for what in ("Open", "Change", "Save", "Close")
    ]
    methods += [f"workspace/didChange{what}" for what in ("Configuration", "WatchedFiles", "WorkspaceFolders")]
    methods += ["$/cancelRequest", "$/setTrace", "initialized", "textDocument/willSave", "unknown"]
    odd = {"uri": "file:///odd.ipynb", "cells": [None, {"document": 1}]}
    shapes = [None, [], {"textDocument": 1, "event": {"added": [1], "removed": [{"uri": "x"}]}}]
    shapes += [{"notebookDocument": odd, "change": {"cells": {"data": [{}], "textContent": [{}], "structure": {}}}}]
    wire.send(*({"method": method, "params": params} for params in shapes for method in methods))
    wire.send({"id": 99, "result": None}, wire.opening(buggy))
    assert wire.codes() == ["missing-set-epoch"]


@pytest.mark.parametrize(
    ("end", "complaint"),
    [({"line": 500, "character": 0}, "outside the document"), ({"line": -1, "character": 0}, "malformed")],
)
def test_an_edit_that_does_not_fit_is_reported_and_stops_fixes_until_a_save(wire, buggy, end, complaint):
    actions = wire.asking(1, "codeAction", range={"start": START, "end": {"line": 16, "character": 0}})
    wire.send(wire.opening(buggy), wire.changing({"range": {"start": START, "end": end}, "text": ""}))
    while (message := wire.receive())["method"] != "window/showMessage":
        pass
    assert message["params"]["type"] == 1 and complaint in message["params"]["message"]
    assert wire.codes() == ["missing-set-epoch"]
    wire.send(actions)
    assert wire.response()["result"] == []
    wire.send({"method": "textDocument/didSave", "params": {"textDocument": wire.file, "text": buggy}}, actions)
    assert len(wire.response()["result"]) == 3


def test_the_root_folder_is_no_script(wire, buggy):
    wire.file = {"uri": "file:///"}
    wire.send(wire.opening(buggy))
    assert wire.codes() == []


def test_a_position_outside_the_document(wire, buggy):
    wire.send(wire.opening(buggy), wire.asking(1, "hover", position={"line": 500, "character": 0}))
    assert wire.error() == (1, -32602)


def test_half_a_surrogate_pair_loses_no_text(wire, buggy):
    wire.send(wire.opening(buggy.replace("x, y in", 'x, y["\ud83d\\\\ud83d"] in')), wire.asking(1, "diagnostic"))
    [found] = wire.response()["result"]["items"]
    assert found["range"]["end"]["character"] == len('        for x, y["?\\\\ud83d"] in loader')


def test_cancellation(wire, slow):
    cancel = {"method": "$/cancelRequest", "params": {"id": 1}}
    wire.send(wire.opening(slow), wire.asking(1, "diagnostic"), cancel, wire.asking(2, "diagnostic"), cancel)
    assert wire.error() == (1, -32800)
    assert wire.response()["result"]["items"]


def test_an_edit_outdates_a_position_and_a_pull_gets_the_newer_text(wire, slow, correct):
    requests = wire.asking(1, "hover", position=START), wire.asking(2, "diagnostic")
    wire.send(wire.opening(slow), *requests, wire.changing({"text": correct}))
    received = [wire.receive() for _ in range(3)]
    assert received[0]["error"]["code"] == -32801
    assert received[1]["result"]["items"] == []
    assert received[2]["params"] == {**wire.file, "version": 2, "diagnostics": []}


def test_nothing_is_served_before_initialize(fresh):
    fresh.send(fresh.opening(""), fresh.asking(1, "diagnostic"))
    assert fresh.error() == (1, -32002)


def test_shutdown_answers_what_waits_and_nothing_after_it(wire, buggy):
    wire.send(wire.opening(buggy), wire.asking(1, "diagnostic"), {"id": 2, "method": "shutdown"})
    wire.send(wire.asking(3, "diagnostic"))
    assert wire.response()["result"]["items"]
    assert wire.response() == {"jsonrpc": "2.0", "id": 2, "result": None}
    assert wire.error() == (3, -32600)
    wire.send({"method": "exit"})
    assert wire.process.wait(HANG_SECONDS) == 0


@pytest.mark.parametrize("says_exit", [True, False])
def test_an_end_without_shutdown_is_exit_code_1(wire, says_exit):
    wire.send({"method": "exit"} if says_exit else b"Content-Length: 10\r\n\r\n{")
    if not says_exit:
        wire.process.stdin.close()
    assert wire.process.wait(HANG_SECONDS) == 1
