"""The JSON API and the ErgApi, over HTTP."""

import asyncio
import json
import multiprocessing
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import starmap
from urllib.parse import urlsplit

import httpx
import pytest
from delphin.web import client

import fairseq_eds
from fairseq_eds import Graph
from fairseq_eds.formats.pydelphin import from_eds
from fairseq_eds.server.batcher import MAX_WAITING_CHARACTERS, Batcher, BusyError
from fairseq_eds.server.running import listen
from fairseq_eds.server.workers import Runtime, Worker
from tests import toy
from tests.support import content, serving


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server, timeout=300, trust_env=False) as session:
        yield session


def test_the_api_gives_the_parsers_graphs_and_describes_itself(server, http, english):
    assert urlsplit(server).hostname == "127.0.0.1"
    body = {"sentences": ["It rains.", "word " * 2000, ""], "formats": ["eds", "mrp", "svg"]}
    rain, refused, empty = http.post("api/parse", json=body).json()["results"]
    assert rain["formats"]["eds"] == f"{english.parse('It rains.')}\n"
    assert json.loads(rain["formats"]["mrp"])["nodes"][0]["confidence"] > 0.5
    assert "1024 tokens" in refused["error"] and not empty["error"]
    assert set(http.get("openapi.json").json()["paths"]) == {"/api/parse", "/api/models", "/parse"}
    assert http.get("docs").status_code == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"sentences": "It rains."}', 422, "list"),
        ('{"sentence": []}', 422, "sentences"),
        ('{"sentences": ["\\ud800"]}', 422, "unicode"),
        ('{"sentences": [], "\\ud800": 1}', 422, "unicode"),
        ('{"sentences": ["a"], "model": "/etc/passwd"}', 422, "choose from eds-en"),
        ('{"sentences": ["a"], "formats": ["clauses"]}', 422, "eds, eds-json"),
        (json.dumps({"sentences": ["a"] * 257}), 422, "256"),
        (json.dumps({"sentences": ["a" * 60_000] * 2}), 422, "100,000"),
        ("{", 422, "JSON"),
        (" " * 1_000_001, 413, "1,000,000"),
        ([b" " * 600_000] * 2, 413, "1,000,000"),
    ],
    ids=range(11),
)
def test_a_bad_request_is_told_why(http, body, status, cause):
    response = http.post("api/parse", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status and cause in response.json()["detail"]


def test_a_header_without_end_is_cut_off(trained):
    warning = "WARNING:  Invalid HTTP request received.\n"
    with (
        serving("--model", trained.checkpoint, log=warning) as server,
        socket.create_connection(("127.0.0.1", urlsplit(server).port), timeout=60) as connection,
    ):
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: ")
        with pytest.raises(ConnectionError):
            for _ in range(500):
                connection.sendall(b"a" * 100_000)


def test_another_sites_page_cannot_use_it(http):
    for headers in ({"Host": "example.org"}, {"Sec-Fetch-Site": "cross-site"}):
        assert http.get("parse", params={"input": "Hi."}, headers=headers).status_code == 403
    assert http.get("api/models", headers={"Host": "localhost:9"}).status_code == 200


def test_concurrent_clients_get_their_own_answers(http):
    texts = [f"{text[:-1]} {number} times." for number, (text, _) in enumerate(toy.items(64), 2)]

    def constants(text):
        [result] = http.post("api/parse", json={"sentences": [text]}).json()["results"]
        return result["input"], f'("{text.split()[-2]}")' in result["formats"]["eds"]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(constants, texts)) == [(text, True) for text in texts]


@pytest.mark.parametrize("form", ["json", "native"])
def test_pydelphins_client(server, english, form, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    response = client.parse("Abrams chased Browne.", server, {"eds": form, "results": 2})
    assert response["readings"] == len(response.results()) == 2
    assert content(from_eds(response.result(0).eds())) == content(
        english.parse("Abrams chased Browne.")
    )
    assert client.parse("", server + "rest/0.9/")["readings"] == 0


class SlowWorker:
    """It finishes one sentence in each turn, and loses all that it holds if one is bad."""

    def __init__(self):
        self.held, self.calls = {}, []

    async def turn(self, model, n_best, texts):
        await asyncio.sleep(0)
        self.calls.append((model, list(texts.values())))
        self.held |= {number: (model, text) for number, text in texts.items()}
        assert {kind for kind, _ in self.held.values()} == {model}
        if "bad" in texts.values():
            self.held = {}
            raise RuntimeError
        number, (_, text) = self.held.popitem()
        return {number: [Graph(text=model + text)]}


@pytest.mark.parametrize("seed", range(6))
def test_requests_are_batched_and_one_that_fails_does_so_alone(seed):
    chance, workers = random.Random(seed), [SlowWorker() for _ in range(1 + seed % 2)]
    words = ["bad", *"cdefghijk"]
    requests = [(chance.choice("ab"), chance.choices(words, k=n % 4)) for n in range(40)]

    async def ask():
        batcher = Batcher([worker.turn for worker in workers])

        async def later(model, texts):
            # Half come at once, and the rest some passes of the loop later: no clock decides.
            for _ in range(chance.randrange(-20, 20)):
                await asyncio.sleep(0)
            return await batcher.parse(model, texts)

        return await asyncio.gather(*starmap(later, requests), return_exceptions=True)

    for (model, texts), answer in zip(requests, asyncio.run(ask()), strict=True):
        if "bad" in texts:
            assert isinstance(answer, RuntimeError)
        else:
            assert [graph.text for [graph] in answer] == [model + text for text in texts]
    assert all(len(worker.calls[0][1]) > 3 for worker in workers)


def test_too_many_are_refused_while_the_parser_is_still_busy():
    async def ask():
        batcher = Batcher([SlowWorker().turn])
        first = asyncio.create_task(batcher.parse("", ["a" * MAX_WAITING_CHARACTERS]))
        await asyncio.sleep(0)
        with pytest.raises(BusyError):
            await batcher.parse("", ["b"])
        await first
        return await batcher.parse("", ["b"])

    assert asyncio.run(ask()) == [[Graph(text="b")]]


def test_a_turn_waits_for_a_client_that_was_just_answered(monkeypatch):
    monkeypatch.setattr("fairseq_eds.server.batcher._PATIENCE", 1e9)
    monkeypatch.setattr("fairseq_eds.server.batcher._MOST_PATIENCE", 60)
    worker = SlowWorker()

    async def ask():
        batcher = Batcher([worker.turn])
        staying = asyncio.create_task(batcher.parse("", ["a"]))
        await asyncio.create_task(batcher.parse("", ["b"]))
        for _ in range(20):
            await asyncio.sleep(0)
        await batcher.parse("", ["c"])
        staying.cancel()

    asyncio.run(ask())
    assert [texts for _, texts in worker.calls] == [["a", "b"], ["c"]]


def test_an_answer_is_sent_without_waiting_for_acknowledgements():
    async def connect():
        found, listener = asyncio.Queue(), listen("127.0.0.1", 0)
        async with await asyncio.start_server(lambda _, x: found.put_nowait(x), sock=listener):
            with socket.create_connection(listener.getsockname()), closing(await found.get()) as x:
                own = x.get_extra_info("socket")
                return own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    assert asyncio.run(connect())


def test_a_worker_that_is_killed_is_replaced(trained):
    others = set(multiprocessing.active_children())
    worker = Worker({"toy": str(trained.checkpoint)}, Runtime("cpu", None, "auto"), 1)
    [process] = set(multiprocessing.active_children()) - others
    process.kill()
    [[graph]] = asyncio.run(Batcher([worker.turn]).parse("toy", ["Dogs bark."]))
    assert graph == fairseq_eds.load(trained.checkpoint).parse("Dogs bark.")


def test_a_missing_model_is_reported(cli):
    assert "neither a file" in cli("serve", "--port", 0, "--model", "eds-de", status=1).stderr


def test_a_port_in_use_is_reported(server, cli):
    assert "already in use" in cli("serve", "--port", urlsplit(server).port, status=1).stderr
