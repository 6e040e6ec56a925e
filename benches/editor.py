"""The time from an edit to its diagnostics, with the PDE benchmarks' contracts in one study."""

import json
import shutil
import statistics
import subprocess
import time
from typing import IO, Any

from bench import Bench
from report import heading, table
from timing import HERE

EDITS = 40


def send(stream: IO[bytes], method: str, params: Any, **id: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    length = int(stream.readline().split(b":")[1])
    stream.readline()
    return json.loads(stream.read(length))


def section(bench: Bench) -> None:
    heading("From an edit to its diagnostics", f"{EDITS} edits, which make a fault and mend it.")
    folder, names = bench.scratch / "editor", ["pdebench", "pdeinvbench"]
    for name in names:
        shutil.copytree(HERE.parent / "contracts" / name, folder / name)
    (folder / "study.toml").write_text(f"contracts = {json.dumps(names)}\n")
    path = folder / "pdebench/burgers.claim"
    file = {"uri": path.as_uri(), "languageId": "claim", "version": 0, "text": path.read_text()}
    times, faults = [], []
    pipe = subprocess.PIPE
    with subprocess.Popen([bench.claimc, "lsp"], stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        send(server.stdin, "initialize", {"capabilities": {}}, id=0)
        receive(server.stdout)
        send(server.stdin, "initialized", {})
        send(server.stdin, "textDocument/didOpen", {"textDocument": file})
        receive(server.stdout)
        for edit in range(EDITS):
            text = path.read_text().replace("conformal(", "conformel(", edit % 2)
            change = {"textDocument": file, "contentChanges": [{"text": text}]}
            start = time.perf_counter()
            send(server.stdin, "textDocument/didChange", change)
            found = receive(server.stdout)["params"]["diagnostics"]
            times.append(1000 * (time.perf_counter() - start))
            faults += [f"editor: {found}"] if len(found) != edit % 2 else []
    median = bench.report.at_most(statistics.median(times), 50, " ms")
    table([{"Median": median, "Longest, ms": max(times), "Found": bench.report.outcome(faults)}])
