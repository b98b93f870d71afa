"""load_test.py BUILD_DIR: weir-load passes a right server, and catches each way of being wrong."""

import json
import sys
import tempfile
import threading
import unittest
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from harness import POOL_ROWS, Model, run_load

WIDTH = 8
REQUESTS = 20
Fault = Callable[
    [int, Any], Any
]  # from a request's number and answer to an answer, a status, or None to hang up


def load_with(fault: Fault, pool_rows: int = POOL_ROWS) -> tuple[dict[str, Any], set[bytes]]:
    """weir-load's report on a server with this fault, and the inputs that it sent."""
    inputs = set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            tensor = body[int(self.headers["Inference-Header-Content-Length"]) :]
            inputs.add(tensor)
            x = np.frombuffer(tensor, np.float32)
            y = fault(int(x[0]), model.answer(x))
            self.protocol_version = "HTTP/1.1"
            if isinstance(y, int):
                self.send_error(y)
            elif y is not None:
                self.send_tensor(y.astype(np.float32))

        def send_tensor(self, y: Any) -> None:
            output = {"name": "y", "datatype": "FP32", "shape": [1, y.size]}
            head = json.dumps(
                {"outputs": [{**output, "parameters": {"binary_data_size": y.nbytes}}]}
            ).encode()
            self.send_response(200)
            self.send_header("Connection", "close")
            self.send_header("Content-Length", str(len(head) + y.nbytes))
            self.send_header("Inference-Header-Content-Length", str(len(head)))
            self.end_headers()
            self.wfile.write(head + y.tobytes())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with tempfile.TemporaryDirectory() as work, HTTPServer(("127.0.0.1", 0), Handler) as server:
        model = Model(Path(work), WIDTH).save()
        model.pool.write_bytes(model.pool.read_bytes()[: pool_rows * 2 * WIDTH * 4])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        report = run_load(Path(sys.argv[1]), model, server.server_port, connections=3, requests=REQUESTS)
        server.shutdown()
    return report, inputs


class Load(unittest.TestCase):
    def test_inputs_are_distinct_even_from_one_row(self) -> None:
        report, inputs = load_with(lambda _, y: y, pool_rows=1)
        self.assertEqual((report["right"], report["failures"], len(inputs)), (REQUESTS, 0, REQUESTS))

    def test_swapped_replies_are_caught_even_from_one_row(self) -> None:
        swaps = {7: 8, 8: 7}
        report, _ = load_with(lambda n, y: np.r_[swaps.get(n, n), y[1:]], pool_rows=1)
        self.assertEqual((report["right"], report["wrong"]), (REQUESTS - 2, 2))
        self.assertRegex(report["first_failure"], "request [78]: the answer is to request [78]")

    def test_each_fault_is_counted_once(self) -> None:
        faults: list[tuple[str, str, Callable[[Any], Any]]] = [
            ("wrong", f"y[{WIDTH - 1}] is", lambda y: np.r_[y[:-1], y[-1] + 0.02]),
            ("wrong", "y[1] is nan", lambda y: np.r_[y[0], np.nan, y[2:]]),
            ("wrong", "not one binary row", lambda y: y[:-1]),
            ("refused", "503", lambda _: 503),
            ("lost", "after 0 bytes", lambda _: None),
        ]
        for kind, cause, spoil in faults:

            def fault(request: int, y: Any, spoil: Callable[[Any], Any] = spoil) -> Any:
                return spoil(y) if request == 5 else y

            with self.subTest(cause):
                report, _ = load_with(fault)
                self.assertEqual((report["right"], report[kind], report["failures"]), (REQUESTS - 1, 1, 1))
                self.assertIn(cause, report["first_failure"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
