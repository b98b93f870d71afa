"""torch_server.py MODEL_DIR WIDTH: the `serve` row's baseline, aiohttp on uvloop batching into PyTorch.

The requests that arrive in one turn of the loop make one batch, which replays a CUDA graph with pinned copies.
The loop waits for it: that takes less time than parsing a few requests, and less than a hop to a thread.
"""

import asyncio
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import uvloop
from aiohttp import web
from aiohttp_server import answer_other_path, serve_until_stopped
from harness import MAX_BATCH, Model

BUCKETS = [size for size in (8, 32, 64, 128) if size < MAX_BATCH] + [MAX_BATCH]


class Batcher:
    def __init__(self, model: Model) -> None:
        self.on_gpu = torch.cuda.is_available()
        device = "cuda" if self.on_gpu else "cpu"
        self.layers = [[torch.from_numpy(array).to(device) for array in layer] for layer in model.layers()]
        self.x, self.y = (torch.zeros(MAX_BATCH, model.width, pin_memory=self.on_gpu) for _ in range(2))
        self.device_x = torch.zeros(MAX_BATCH, model.width, device=device)
        self.x_bytes, self.y_bytes = (self.x.numpy().data.cast("B"), self.y.numpy().data.cast("B"))
        self.row_bytes = model.width * np.dtype(np.float32).itemsize
        self.runs = {size: self.prepare(size) for size in BUCKETS}
        self.waiting: list[asyncio.Future[bytes]] = []
        self.rows = self.batches = 0

    def forward(self, size: int) -> None:
        values = self.device_x[:size].copy_(self.x[:size], non_blocking=True)
        for i, (weight, bias) in enumerate(self.layers):
            values = torch.nn.functional.linear(values.relu_() if i else values, weight, bias)
        self.y[:size].copy_(values, non_blocking=True)

    def prepare(self, size: int) -> Callable[[], None]:
        if not self.on_gpu:
            return lambda: self.forward(size)
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            self.forward(size)  # cuBLAS must set itself up outside a capture
        stream.synchronize()
        with torch.cuda.graph(graph, stream=stream):
            self.forward(size)
        current = torch.cuda.current_stream()

        def replay() -> None:
            graph.replay()
            current.synchronize()

        return replay

    def submit(self, row: memoryview) -> "asyncio.Future[bytes]":
        loop = asyncio.get_running_loop()
        if len(self.waiting) == MAX_BATCH:
            self.flush()
        if not self.waiting:
            loop.call_soon(self.flush)
        start = len(self.waiting) * self.row_bytes
        self.x_bytes[start : start + self.row_bytes] = row
        self.waiting.append(loop.create_future())
        return self.waiting[-1]

    def flush(self) -> None:
        batch, self.waiting = self.waiting, []
        if not batch:
            return
        self.runs[next(size for size in BUCKETS if size >= len(batch))]()
        self.rows += len(batch)
        self.batches += 1
        for i, future in enumerate(batch):
            if not future.cancelled():
                future.set_result(bytes(self.y_bytes[i * self.row_bytes : (i + 1) * self.row_bytes]))


async def serve(model: Model) -> None:
    batcher = Batcher(model)
    row = {
        "datatype": "FP32",
        "shape": [1, model.width],
        "parameters": {"binary_data_size": batcher.row_bytes},
    }
    wanted_inputs = [{"name": "x", **row}]
    reply_json = json.dumps({"model_name": "mlp", "outputs": [{"name": "y", **row}]}).encode()
    reply_headers = {"Inference-Header-Content-Length": str(len(reply_json))}

    async def handle(request: Any) -> Any:
        if request.path != "/v2/models/mlp/infer":
            return answer_other_path(request, batcher)
        body = await request.read()
        try:
            json_size = int(request.headers["Inference-Header-Content-Length"])
            inputs = json.loads(body[:json_size].decode())["inputs"]
            if inputs != wanted_inputs or len(body) - json_size != batcher.row_bytes:
                raise ValueError("expected one binary row of x")
        except (KeyError, TypeError, ValueError) as error:
            return web.json_response({"error": str(error)}, status=400)
        y = await batcher.submit(memoryview(body)[json_size:])
        return web.Response(body=reply_json + y, headers=reply_headers)

    await serve_until_stopped(handle)


if __name__ == "__main__":
    torch.set_num_threads(1)
    uvloop.run(serve(Model(Path(sys.argv[1]), int(sys.argv[2]))))
