"""Keep a server busy with concurrent clients, and check every answer."""

import http.client
import json
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import psutil
from measuring import Speed

CLIENTS = 32


def under_load(text: Path, seconds: float, size: int) -> Speed:
    """A request has *size* sentences. A bad one follows every tenth, and must fail alone."""
    lines, numbers, lock = text.read_text("utf-8").splitlines(), count(), threading.Lock()
    command = ["fairseq-eds", "serve", "--port", "0", "--model", "eds-en"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        port = int(re.findall(r":(\d+)/", server.stderr.readline())[0])

        def ask(connection: http.client.HTTPConnection, body: dict) -> tuple[int, dict]:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", "/api/parse", json.dumps(body).encode(), headers)
            response = connection.getresponse()
            return response.status, json.load(response)

        def client() -> None:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            while time.perf_counter() < began + seconds:
                with lock:
                    number = next(numbers)
                own = [lines[(number * size + n) % len(lines)] for n in range(size)]
                status, answer = ask(connection, {"sentences": own, "formats": ["mrp"]})
                assert status == 200, answer
                assert [json.loads(r["formats"]["mrp"])["input"] for r in answer["results"]] == own
                assert number % 10 or ask(connection, {"sentences": 1})[0] == 422

        try:
            began, sizes = time.perf_counter(), []
            with ThreadPoolExecutor(CLIENTS) as pool:
                clients = [pool.submit(client) for _ in range(CLIENTS)]
                for _ in range(4):
                    time.sleep(seconds / 4)
                    sizes.append(_megabytes(server.pid))
                for finished in clients:
                    finished.result()
            rate = next(numbers) * size / (time.perf_counter() - began)
        finally:
            server.terminate()
    print(f"<!-- the server's memory after each quarter, in MB: {sizes} -->")
    return Speed(rate, max(sizes))


def _megabytes(pid: int) -> int:
    """A page that several of the server's processes share counts once."""
    server = psutil.Process(pid)
    return sum(p.memory_full_info().pss for p in [server, *server.children(True)]) >> 20
