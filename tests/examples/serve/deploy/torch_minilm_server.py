"""The `serve_minilm` row's baseline: aiohttp on uvloop, padding and batching into PyTorch's CUDA graphs in f16.

One batch is on the device while the loop parses the next one's requests. A batch takes all that wait, and is
padded to the next of a few sizes.
"""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import uvloop
from aiohttp import web
from aiohttp_server import answer_other_path, serve_until_stopped
from minilm import DEVICE, LENGTHS, WIDTH, Embedder

ROW_BUCKETS = (8, 16, 32, 64, 96, 128, 192, 256)
LENGTH_BUCKETS = (32, 64, max(LENGTHS))
ON_GPU = DEVICE == "cuda"


class Batcher:
    def __init__(self) -> None:
        self.model = Embedder().to(DEVICE, torch.float16 if ON_GPU else torch.float32)
        self.inputs = torch.ones(
            2 * ROW_BUCKETS[-1] * LENGTH_BUCKETS[-1], dtype=torch.int64, pin_memory=ON_GPU
        )
        self.outputs = torch.zeros(ROW_BUCKETS[-1], WIDTH, pin_memory=ON_GPU)
        self.runs = {(n, length): self.prepare(n, length) for n in ROW_BUCKETS for length in LENGTH_BUCKETS}
        self.ended = torch.cuda.Event() if ON_GPU else None
        self.waiting: deque[tuple[Any, asyncio.Future[bytes]]] = deque()
        self.running: list[asyncio.Future[bytes]] = []
        self.is_active = False
        self.rows = self.batches = 0

    def forward(self, rows: int, length: int) -> None:
        inputs = self.inputs[: 2 * rows * length].to(DEVICE, non_blocking=True).view(2, rows, length)
        self.outputs[:rows].copy_(self.model(*inputs), non_blocking=True)

    def prepare(self, rows: int, length: int) -> Callable[[], None]:
        if not ON_GPU:
            return lambda: self.forward(rows, length)
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            self.forward(rows, length)  # cuBLAS must set itself up outside a capture
        stream.synchronize()
        with torch.cuda.graph(graph, stream=stream):
            self.forward(rows, length)
        replay: Callable[[], None] = graph.replay
        return replay

    def submit(self, ids_and_mask: Any) -> "asyncio.Future[bytes]":
        loop = asyncio.get_running_loop()
        self.waiting.append((ids_and_mask, loop.create_future()))
        if not self.is_active:
            self.is_active = True
            loop.call_soon(self.advance)
        return self.waiting[-1][1]

    def launch(self) -> None:
        batch = [self.waiting.popleft() for _ in range(min(len(self.waiting), ROW_BUCKETS[-1]))]
        longest = max(tensors.shape[1] for tensors, _ in batch)
        rows = next(size for size in ROW_BUCKETS if size >= len(batch))
        length = next(size for size in LENGTH_BUCKETS if size >= longest)
        padded = self.inputs.numpy()[: 2 * rows * length].reshape(2, rows, length)
        padded.fill(0)
        for row, (tensors, _) in enumerate(batch):
            padded[:, row, : tensors.shape[1]] = tensors
        self.runs[rows, length]()
        if self.ended:
            self.ended.record()
        self.running = [future for _, future in batch]
        self.rows += len(batch)
        self.batches += 1

    def advance(self) -> None:
        if self.running and (not self.ended or self.ended.query()):
            for future, vector in zip(self.running, self.outputs.numpy(), strict=False):
                if not future.cancelled():
                    future.set_result(vector.tobytes())
            self.running = []
        if self.waiting and not self.running:
            self.launch()
        self.is_active = bool(self.running)
        if self.is_active:
            asyncio.get_running_loop().call_soon(self.advance)


def read_tensors(body: bytes, json_size: int) -> Any:
    ids, mask = json.loads(body[:json_size].decode())["inputs"]
    tensors = np.frombuffer(body, np.int64, offset=json_size).reshape(2, -1)
    names_are_right = ids["name"] == "input_ids" and mask["name"] == "attention_mask"
    if not names_are_right or not ids["shape"] == mask["shape"] == [1, tensors.shape[1]]:
        raise ValueError("expected one binary row of input_ids and of attention_mask")
    if tensors.shape[1] > LENGTH_BUCKETS[-1]:
        raise ValueError("the row is too long")
    return tensors


async def serve() -> None:
    batcher = Batcher()
    y = {"name": "y", "datatype": "FP32", "shape": [1, WIDTH], "parameters": {"binary_data_size": 4 * WIDTH}}
    reply_json = json.dumps({"model_name": "minilm", "outputs": [y]}).encode()
    reply_headers = {"Inference-Header-Content-Length": str(len(reply_json))}

    async def handle(request: Any) -> Any:
        if request.path != "/v2/models/minilm/infer":
            return answer_other_path(request, batcher)
        body = await request.read()
        try:
            tensors = read_tensors(body, int(request.headers["Inference-Header-Content-Length"]))
        except (KeyError, TypeError, ValueError) as error:
            return web.json_response({"error": str(error)}, status=400)
        return web.Response(body=reply_json + await batcher.submit(tensors), headers=reply_headers)

    await serve_until_stopped(handle)


if __name__ == "__main__":
    torch.set_num_threads(1)
    uvloop.run(serve())
