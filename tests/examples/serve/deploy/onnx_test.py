"""onnx_test.py BUILD_DIR: ONNX files and repositories behind weir-serve."""

import json
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from encoder import BAD_ID, Encoder
from harness import PATIENCE_SECONDS, Server, serve_command, serving, wait_until
from onnx import TensorProto, helper, numpy_helper

BUILD = Path(sys.argv[1])
TYPES = {"float32": "FP32", "int64": "INT64"}


def call(server: Server, path: str, body: object = None) -> tuple[int, Any]:
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, None if body is None else json.dumps(body)
        )
        reply = connection.getresponse()
        return reply.status, json.load(reply)


def infer(server: Server, model: str, **inputs: Any) -> Any:
    """The first output, or the status and the message."""
    tensors = [
        {"name": name, "datatype": TYPES[str(x.dtype)], "shape": x.shape, "data": x.ravel().tolist()}
        for name, x in inputs.items()
    ]
    status, reply = call(server, f"/v2/models/{model}/infer", {"inputs": tensors})
    if status != 200:
        return f"{status} {reply['error']}"
    return np.reshape(reply["outputs"][0]["data"], reply["outputs"][0]["shape"])


def encode(server: Server, ids: Any, model: str = "encoder") -> Any:
    return infer(server, model, input_ids=ids, attention_mask=np.ones_like(ids))


def save(path: Path, nodes: list[Any], inputs: dict[str, list[Any]], **weights: Any) -> Path:
    """Its inputs and its output, y, are of f32."""
    declare = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "model",
        [declare(name, TensorProto.FLOAT, axes) for name, axes in inputs.items()],
        [declare("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in weights.items()],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)]), path)
    return path


def save_scale(path: Path, factor: float, name: str = "x") -> Path:
    return save(path, [helper.make_node("Mul", [name, "w"], ["y"])], {name: ["n", 2]}, w=np.float32(factor))


ONES = np.ones((1, 2), np.float32)


class Onnx(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.encoder = Encoder(self.folder, 8, 40)
        self.log = self.folder / "log"

    @contextmanager
    def serve(self, *arguments: object) -> Iterator[Server]:
        with self.log.open("w") as log, serving(*serve_command(BUILD, *arguments), log=log) as server:
            yield server
            server.stop()

    def refusal(self, *arguments: object) -> str:
        command = [str(word) for word in serve_command(BUILD, *arguments)]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False)
        self.assertEqual(ended.returncode, 1)
        return ended.stderr

    def test_a_file_is_all_that_it_takes(self) -> None:
        with self.serve(self.encoder.save_model().path) as server:
            for line in ("batch=32, batched", "sequence=40\n", "try --pad sequence"):
                self.assertIn(line, self.log.read_text())
            self.assertEqual(call(server, "/v2/models/encoder")[1]["outputs"][0]["shape"], [-1, -1, 8])
            ids = np.arange(80).reshape(2, 40)
            np.testing.assert_allclose(encode(server, ids), self.encoder.answer(ids), atol=1e-4)
            self.assertEqual(encode(server, ids[:1, :0]).shape, (1, 0, 8))
            self.assertIn(
                "a sequence of 80, but the model takes at most 40", encode(server, ids.reshape(1, 80))
            )
            self.assertIn("40 rows, but the model takes 1 to 32", encode(server, ids.reshape(40, 2)))
            unequal = infer(server, "encoder", input_ids=ids, attention_mask=ids[:, 1:])
            self.assertIn('"attention_mask" has the shape [2, 39], but the model expects [2, 40]', unequal)

    def test_padded_requests_get_their_own_lengths_and_a_bad_id_fails_alone(self) -> None:
        rows = [np.random.default_rng(n).integers(1000, size=(1 + n % 3, 1 + n % 40)) for n in range(200)]
        for ids in rows[::10]:
            ids[-1, -1] = BAD_ID
        arguments = [*self.encoder.save_model().serve_arguments, "--threads", 1, "--max-in-flight", 1]
        with self.serve(*arguments) as server, ThreadPoolExecutor(32) as pool:
            for ids, found in zip(rows, pool.map(lambda ids: encode(server, ids), rows), strict=True):
                if ids[-1, -1] == BAD_ID:
                    self.assertEqual(
                        found, "400 Gather 'embedding': an index is out of range for a size of 1000"
                    )
                else:
                    np.testing.assert_allclose(found, self.encoder.answer(ids), atol=1e-4)
            statistics = call(server, "/v2/models/encoder/stats")[1]["model_stats"][0]
        counts = statistics["inference_stats"]
        self.assertEqual((counts["success"]["count"], counts["fail"]["count"]), (180, 20))
        self.assertEqual(
            statistics["inference_count"], sum(len(ids) for ids in rows if ids[-1, -1] != BAD_ID)
        )

    def test_a_reload_keeps_shapes_warm(self) -> None:
        ids = np.arange(21).reshape(3, 7)
        with self.serve(self.encoder.save_model().path, "--threads", 1) as server:

            def runs_as_a_graph() -> bool:
                before = server.metric("weir_eager_batches_total")
                np.testing.assert_allclose(encode(server, ids), self.encoder.answer(ids), atol=1e-4)
                return server.metric("weir_eager_batches_total") == before

            self.assertFalse(runs_as_a_graph())
            wait_until(runs_as_a_graph, "the shape is frozen")
            server.reload()
            self.assertTrue(runs_as_a_graph())

    def test_a_reload_may_not_lose_a_dimension_that_an_option_names(self) -> None:
        path = save_scale(self.folder / "scale.onnx", 2)
        with self.serve(path, "--max", "n=3") as server:
            save(path, [helper.make_node("Neg", ["x"], ["y"])], {"x": ["rows", 2]})
            server.reload('outcome="failed"')
            np.testing.assert_equal(infer(server, "scale", x=ONES), 2 * ONES)
        self.assertIn('no longer has the dimension "n", which --max names', self.log.read_text())

    def test_loops_share_four_batches_unless_an_option_says_otherwise(self) -> None:
        path = save_scale(self.folder / "scale.onnx", 2)

        def graph_bytes(threads: int, *arguments: object) -> float:
            """The start freezes both buckets for each batch of each loop."""
            with self.serve(path, "--max", "n=2", "--threads", threads, *arguments) as server:
                wait_until(lambda: server.metric("weir_shapes") == 2 * threads, "each loop has its batcher")
                return server.metric("weir_graph_bytes")

        one_batch = graph_bytes(1, "--max-in-flight", 1)
        self.assertEqual([graph_bytes(threads) / one_batch for threads in (1, 2, 3, 4)], [4, 4, 6, 4])
        self.assertEqual(graph_bytes(4, "--max-delay-us", 100) / one_batch, 16)

    def test_padding_that_changes_the_answer_is_refused(self) -> None:
        self.encoder.save_model(has_mask=False)
        self.assertIn('padding changes its output "y"', self.refusal(*self.encoder.serve_arguments))

    def test_padding_is_tried_on_several_requests(self) -> None:
        node, second = helper.make_node, np.array([1])
        cases = {
            "padding changes its output": [node("ReduceMax", ["x", "second"], ["y"])],
            "are all 0, which shows nothing": [node("Sub", ["x", "x"], ["y"])],
            "out of range for a size of 100; a lower --max t may help": [
                node("Equal", ["x", "x"], ["true"]),
                node("Cast", ["true"], ["ones"], to=TensorProto.INT64),
                node("CumSum", ["ones", "second"], ["places"]),
                node("Gather", ["table", "places"], ["y"]),
            ],
        }
        for reason, nodes in cases.items():
            weights = {"second": second, "table": np.ones(100, np.float32)}
            path = save(self.folder / "padded.onnx", nodes, {"x": ["n", "t"]}, **weights)
            self.assertIn(reason, self.refusal(path, "--pad", "t", "--max", "t=110"))

    def test_rows_that_mix_run_alone_unless_told_otherwise(self) -> None:
        nodes = [helper.make_node("Softmax", ["x"], ["y"], "across", axis=0)]
        path = save(self.folder / "mixes.onnx", nodes, {"x": ["n", 2]})
        with self.serve(path, "--max", "n=5") as server:
            self.assertIn("each request runs alone: Softmax 'across': a row may depend", self.log.read_text())
            self.assertEqual(call(server, "/v2/models/mixes/config")[1]["max_batch_size"], 0)
            np.testing.assert_allclose(infer(server, "mixes", x=ONES.repeat(3, 0)), 1 / 3, atol=1e-6)
            self.assertIn("at most 5", infer(server, "mixes", x=ONES.repeat(6, 0)))
        with self.serve(path, "--batching", "on") as server:
            self.assertEqual(call(server, "/v2/models/mixes/config")[1]["max_batch_size"], 32)
        with self.serve(save_scale(path, 2), "--batching", "off") as server:
            self.assertEqual(call(server, "/v2/models/mixes/config")[1]["max_batch_size"], 0)

    def test_an_image_model_that_takes_one_size_gets_that_by_default(self) -> None:
        nodes = [helper.make_node("Add", ["x", "places"], ["y"])]
        axes = {"x": ["batch", "channels", "height", "width"]}
        path = save(self.folder / "images.onnx", nodes, axes, places=np.ones((3, 24, 24), np.float32))
        with self.serve(path) as server:
            for line in ("channels=3\n", "height=24\n", "width=24\n"):
                self.assertIn(line, self.log.read_text())
            np.testing.assert_equal(infer(server, "images", x=np.ones((2, 3, 24, 24), np.float32)), 2)
            refusal = infer(server, "images", x=np.ones((1, 3, 5, 24), np.float32))
            self.assertRegex(refusal, "^400 at batch 1, channels 3, height 5")

    def test_dimensions_may_depend_on_each_other(self) -> None:
        nodes = [
            helper.make_node("Concat", ["past", "new"], ["all"], axis=1),
            helper.make_node("Reshape", ["all", "rows"], ["same"]),
            helper.make_node("Concat", ["same", "mask"], ["both"], axis=1),
            helper.make_node("ReduceSum", ["both", "second"], ["y"], keepdims=0),
        ]
        nodes.insert(0, helper.make_node("Unsqueeze", ["total", "second"], ["mask"]))
        inputs: dict[str, list[Any]] = {"past": ["b", "p", 1], "new": ["b", "n", 1], "total": ["b", "t"]}
        path = save(self.folder / "sums.onnx", nodes, inputs, rows=np.array([0, 1, -1]), second=np.array([1]))
        with self.serve(path, "--max=p=9", "--max=n=9", "--max=t=9") as server:
            self.assertIn("b=32, batched", self.log.read_text())
            past, new = np.ones((1, 3, 1), np.float32), np.zeros((1, 1, 1), np.float32)
            found = infer(server, "sums", past=past, new=new, total=np.ones((1, 4), np.float32))
            np.testing.assert_equal(found, [[2, 2, 2, 1]])

    def test_a_reload_takes_a_changed_file_and_keeps_the_old_if_it_is_bad(self) -> None:
        path = save_scale(self.folder / "scale.onnx", 2)
        with self.serve(path, "--name", "my/model") as server:
            np.testing.assert_equal(infer(server, "my/model", x=ONES), 2)
            save_scale(path, 3, "other")
            server.reload()
            np.testing.assert_equal(infer(server, "my/model", other=ONES), 3)
            self.assertIn('no input "x"', infer(server, "my/model", x=ONES))
            for spoil in (lambda: path.write_text("no model"), path.unlink):
                spoil()
                server.reload('outcome="failed"')
                np.testing.assert_equal(infer(server, "my/model", other=ONES.repeat(7, 0)), 3)

    def test_a_repository_serves_the_highest_version_of_each_model(self) -> None:
        for place, factor in {"a/2": 2, "a/10": 10, "a/011": 11, "b/1/model.onnx": 1, ".hidden/1": 0}.items():
            save_scale(self.folder / place / "model.onnx", factor)
        (self.folder / "vllm/1").mkdir(parents=True)
        (self.folder / "vllm/1/model.json").write_text('{"model": "other"}')
        (self.folder / "a/config.pbtxt").write_bytes(
            b'\xef\xbb\xbfname: "a"\r\n# max_batch_size: 1\r\nmax_batch_size :\r\n 0x6 version_policy {}'
        )
        with self.serve(self.folder) as server:
            self.assertIn("leaving out vllm", self.log.read_text())
            self.assertIn("the version_policy of config.pbtxt is ignored", self.log.read_text())
            index = [
                {"name": "a", "version": "10", "state": "READY"},
                {"name": "b", "version": "1", "state": "READY"},
            ]
            self.assertEqual(call(server, "/v2/repository/index", {"ready": True}), (200, index))
            self.assertEqual(call(server, "/v2/models/a/config")[1]["max_batch_size"], 6)
            np.testing.assert_equal(infer(server, "a/versions/10", x=ONES), 10)
            self.assertIn("has only version 10", infer(server, "a/versions/2", x=ONES))
            save_scale(self.folder / "a/12/model.onnx", 12)
            server.reload('model="b",outcome="ok"')
            (self.folder / "a/12/model.onnx").unlink()
            server.reload('model="a",outcome="failed"')
            np.testing.assert_equal(infer(server, "a/versions/12", x=ONES), 12)
        (self.folder / "a/12").rmdir()
        with self.serve(f"{self.folder}/a/") as server:
            self.assertEqual(call(server, "/v2/models"), (200, {"models": ["a"]}))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
