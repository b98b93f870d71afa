"""kserve_test.py BUILD_DIR: the kserve SDK's client works against weir-serve, started as the runtime starts it."""

import asyncio
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

import httpx
import kserve
import kubernetes
import numpy as np
import yaml
from encoder import BAD_ID, Encoder
from harness import serve_command, serving

MANIFESTS = Path(__file__).resolve().parents[4] / "examples/serve/kserve.yaml"
RUNTIME, SERVICE = yaml.safe_load_all(MANIFESTS.read_text())
NAME = SERVICE["metadata"]["name"]


def request(ids: Any, is_binary: bool) -> Any:
    inputs = []
    for name, values in {"input_ids": ids, "attention_mask": np.ones_like(ids)}.items():
        inputs.append(kserve.InferInput(name, list(values.shape), "INT64"))
        inputs[-1].set_data_from_numpy(values, binary_data=is_binary)
    return kserve.InferRequest(NAME, inputs, request_id="one", parameters={"binary_data_output": is_binary})


def unknown_fields(value: Any, kind: str) -> list[str]:
    """Those of a manifest that the SDK's classes do not have."""
    if isinstance(value, list):
        return [field for item in value for field in unknown_fields(item, kind.removeprefix("list[")[:-1])]
    model = getattr(kserve.models, kind, None) or getattr(kubernetes.client.models, kind, None)
    if not model:
        return []
    kinds = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
    inner = (unknown_fields(item, kinds[key]) if key in kinds else [key] for key, item in value.items())
    return [field for fields in inner for field in fields]


class KserveClient(unittest.IsolatedAsyncioTestCase):
    model: ClassVar[Encoder]
    url: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.model = Encoder(Path(folder), 8, 40).save_model()
        words = RUNTIME["spec"]["containers"][0]["args"] + SERVICE["spec"]["predictor"]["model"]["args"]
        here = {"/mnt/models": folder, "{{.Name}}": NAME, "cuda": "cpu", "sequence_length": "sequence"}
        for old, new in here.items():
            words = [word.replace(old, new) for word in words]
        server = cls.enterClassContext(serving(*serve_command(Path(sys.argv[1]), *words)))
        cls.addClassCleanup(server.stop)
        cls.url = f"http://127.0.0.1:{server.port}"

    async def asyncSetUp(self) -> None:
        self.client = await self.enterAsyncContext(
            kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2"))
        )

    def test_the_sdk_knows_every_field_of_the_manifests(self) -> None:
        self.assertEqual(unknown_fields(RUNTIME, "V1alpha1ServingRuntime"), [])
        self.assertEqual(unknown_fields(SERVICE, "V1beta1InferenceService"), [])
        misspelled: Any = {"spec": {"containers": [{"startupProbe": {"httpget": {}}}]}}
        self.assertEqual(unknown_fields(misspelled, "V1alpha1ServingRuntime"), ["httpget"])

    async def test_health(self) -> None:
        self.assertTrue(await self.client.is_server_live(self.url))
        self.assertTrue(await self.client.is_server_ready(self.url))
        self.assertTrue(await self.client.is_model_ready(self.url, NAME))

    async def test_lengths_in_json_and_in_binary(self) -> None:
        rows = [np.random.default_rng(n).integers(1000, size=(1 + n % 2, n)) for n in range(1, 41, 3)]
        asked = (self.client.infer(self.url, request(ids, ids.size % 4 < 2), NAME) for ids in rows)
        for ids, reply in zip(rows, await asyncio.gather(*asked), strict=True):
            self.assertEqual((reply.id, reply.model_name), ("one", NAME))
            np.testing.assert_allclose(reply.outputs[0].as_numpy(), self.model.answer(ids), atol=0.02)

    async def test_a_bad_id_is_the_clients_mistake(self) -> None:
        with self.assertRaisesRegex(httpx.HTTPStatusError, "an index is out of range.*400"):
            await self.client.infer(self.url, request(np.array([[1, BAD_ID]]), True), NAME)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
