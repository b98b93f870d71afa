"""triton_test.py BUILD_DIR: NVIDIA's client for Python works against weir-serve unchanged."""

import asyncio
import itertools
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tritonclient.http as triton
import tritonclient.http.aio as triton_aio
from harness import MAX_BATCH, Model, serve_command, serving
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

WIDTH = 8


def rows(count: int, width: int = WIDTH) -> Any:
    return np.random.default_rng(count).standard_normal((count, width), np.float32)


def inputs(x: Any, name: str = "x", binary: bool = True) -> list[Any]:
    tensor = triton.InferInput(name, list(x.shape), np_to_triton_dtype(x.dtype))
    tensor.set_data_from_numpy(x, binary_data=binary)
    return [tensor]


class TritonClient(unittest.TestCase):
    model: ClassVar[Model]
    address: ClassVar[str]
    client: ClassVar[Any]

    @classmethod
    def setUpClass(cls) -> None:
        cls.model = Model(Path(cls.enterClassContext(tempfile.TemporaryDirectory())), WIDTH).save()
        server = cls.enterClassContext(serving(*serve_command(Path(sys.argv[1]), cls.model.path)))
        cls.addClassCleanup(server.stop)
        cls.address = f"127.0.0.1:{server.port}"
        cls.client = cls.enterClassContext(triton.InferenceServerClient(cls.address, concurrency=8))

    def assert_answers(self, result: Any, x: Any) -> None:
        y = result.as_numpy("y")
        self.assertEqual((y.dtype, y.shape), (x.dtype, x.shape))
        np.testing.assert_allclose(y, self.model.answer(x), atol=1e-4)

    def test_health(self) -> None:
        self.assertTrue(self.client.is_server_live())
        self.assertTrue(self.client.is_server_ready())
        self.assertTrue(self.client.is_model_ready("mlp"))
        self.assertFalse(self.client.is_model_ready("other"))

    def test_metadata(self) -> None:
        self.assertIn("binary_tensor_data", self.client.get_server_metadata()["extensions"])
        model = self.client.get_model_metadata("mlp")
        self.assertEqual(model["name"], "mlp")
        self.assertEqual(model["inputs"], [{"name": "x", "datatype": "FP32", "shape": [-1, WIDTH]}])
        self.assertEqual(model["outputs"], [{"name": "y", "datatype": "FP32", "shape": [-1, WIDTH]}])

    def test_configuration_statistics_and_index(self) -> None:
        config = self.client.get_model_config("mlp")
        self.assertEqual((config["max_batch_size"], config["input"][0]["dims"]), (MAX_BATCH, [WIDTH]))
        before = self.client.get_inference_statistics("mlp")["model_stats"][0]
        self.client.infer("mlp", inputs(rows(3)))
        after = self.client.get_inference_statistics()["model_stats"][0]
        self.assertEqual([after[key] - before[key] for key in ("inference_count", "execution_count")], [3, 1])
        self.assertEqual(
            self.client.get_model_repository_index(), [{"name": "mlp", "version": "1", "state": "READY"}]
        )

    def test_compression_each_way(self) -> None:
        for request, reply in itertools.product([None, "gzip", "deflate"], repeat=2):
            with self.subTest(request=request, reply=reply):
                codings = {"request_compression_algorithm": request, "response_compression_algorithm": reply}
                self.assert_answers(self.client.infer("mlp", inputs(rows(200)), **codings), rows(200))

    def test_defaults(self) -> None:
        result = self.client.infer("mlp", inputs(rows(1)), request_id='a "quoted" id')
        self.assert_answers(result, rows(1))
        self.assertEqual(result.get_response()["id"], 'a "quoted" id')
        self.assertEqual(result.get_response()["model_name"], "mlp")

    def test_json_and_binary_each_way(self) -> None:
        for binary_in in (False, True):
            for binary_out in (False, True):
                with self.subTest(binary_in=binary_in, binary_out=binary_out):
                    outputs = [triton.InferRequestedOutput("y", binary_data=binary_out)]
                    result = self.client.infer("mlp", inputs(rows(5), binary=binary_in), outputs=outputs)
                    self.assert_answers(result, rows(5))
                    self.assertEqual("data" in result.get_output("y"), not binary_out)

    def test_async_infer(self) -> None:
        pending = {count: self.client.async_infer("mlp", inputs(rows(count))) for count in range(1, 17)}
        for count, request in pending.items():
            self.assert_answers(request.get_result(), rows(count))

    def test_asyncio(self) -> None:
        async def infer_together() -> list[Any]:
            async with triton_aio.InferenceServerClient(self.address) as client:
                return await asyncio.gather(*(client.infer("mlp", inputs(rows(n))) for n in range(1, 17)))

        for count, result in enumerate(asyncio.run(infer_together()), 1):
            self.assert_answers(result, rows(count))

    def test_errors_name_the_cause_and_harm_nothing(self) -> None:
        cases = [
            ("404", "other", "other", inputs(rows(1))),
            ("400", "pixels", "mlp", inputs(rows(1), name="pixels")),
            ("400", "shape", "mlp", inputs(rows(1, WIDTH + 1))),
            ("400", "FP32", "mlp", inputs(rows(1).astype(np.int32))),
        ]
        for status, cause, model, tensors in cases:
            with self.subTest(cause):
                with self.assertRaises(InferenceServerException) as raised:
                    self.client.infer(model, tensors)
                self.assertEqual(raised.exception.status(), status)
                self.assertIn(cause, raised.exception.message())
                self.assert_answers(self.client.infer("mlp", inputs(rows(2))), rows(2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
