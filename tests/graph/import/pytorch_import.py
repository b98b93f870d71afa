#!/usr/bin/env python3
"""Graphs that PyTorch captured replay through weir with PyTorch's own results, bit for bit.

The build puts this file in share/, beside import_bridge.so. It is skipped unless
WEIR_DEVICE names a GPU and PyTorch can use that.
"""

import ctypes
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

EXIT_SKIPPED = 77
REQUESTS = 3
POINTER, SIZE = ctypes.c_void_p, ctypes.c_size_t

Model = Callable[[Any], Any]
failures: list[str] = []


def check(holds: object, claim: str) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        failures.append(claim)


def skip(why: str) -> NoReturn:
    print(f"skipped pytorch_import: {why}")
    sys.exit(EXIT_SKIPPED)


class Bridge:
    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(Path(__file__).resolve().with_name("import_bridge.so")))
        self.error = self._declare("bridge_error", ctypes.c_char_p)
        self.load = self._declare("bridge_import", ctypes.c_uint64, POINTER, POINTER, SIZE, POINTER, SIZE)
        self.run = self._declare("bridge_run", None, ctypes.c_bool, POINTER, POINTER)
        self.forget = self._declare("bridge_forget", None)
        self.close = self._declare("bridge_close", SIZE)
        self._declare("bridge_open", None)()
        self.exit_on_error()

    def _declare(self, name: str, result: Any, *arguments: Any) -> Any:
        function = self._library[name]
        function.restype, function.argtypes = result, arguments
        return function

    def exit_on_error(self) -> None:
        if message := self.error():
            sys.exit(f"FAILED {message.decode()}")


def capture(torch: Any, model: Model, x: Any) -> tuple[Any, Any]:
    """Returns the graph, and the tensor that it writes."""
    model(x)  # libraries load their kernels and choose among them
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        y = model(x).contiguous()
    return graph, y


def compare(torch: Any, bridge: Bridge, name: str, model: Model, x: Any) -> None:
    graph, y = capture(torch, model, x)
    nodes = bridge.load(graph.raw_cuda_graph(), x.data_ptr(), x.nbytes, y.data_ptr(), y.nbytes)
    bridge.exit_on_error()
    for as_one_graph in (False, True):
        matches = 0
        for _ in range(REQUESTS):
            request = torch.randn(x.shape).to(x.dtype)
            answer = torch.zeros(y.shape, dtype=y.dtype)
            # weir goes first, so nothing of PyTorch's result is on the device yet.
            bridge.run(as_one_graph, request.data_ptr(), answer.data_ptr())
            bridge.exit_on_error()
            x.copy_(request)
            graph.replay()
            matches += torch.equal(answer, y.cpu()) and bool(answer.any())
        check(matches == REQUESTS, f"{name}, of {nodes} nodes, {'nested' if as_one_graph else 'by itself'}")
    bridge.forget()


def two_streams(torch: Any) -> Model:
    side = torch.cuda.Stream()
    pinned = torch.zeros(256, 256).pin_memory()

    def model(x: Any) -> Any:
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            pinned.copy_(x.sin(), non_blocking=True)
            left = pinned.to(x.device, non_blocking=True)
        right = (x @ x).sum(0) + torch.fft.rfft(x).abs().sum()
        torch.cuda.current_stream().wait_stream(side)
        return left + right

    return model


def check_models(torch: Any, bridge: Bridge) -> None:
    nn, half = torch.nn, torch.float16
    layer = nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2).to("cuda", half).eval()
    compare(torch, bridge, "an encoder", encoder, torch.zeros(4, 128, 768, device="cuda", dtype=half))

    layers = (nn.Conv2d(3, 64, 7, 2), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 128, 3), nn.MaxPool2d(2))
    convolutions = nn.Sequential(*layers).to("cuda", half).eval()
    compare(torch, bridge, "convolutions", convolutions, torch.zeros(8, 3, 96, 96, device="cuda", dtype=half))

    compare(torch, bridge, "two streams", two_streams(torch), torch.zeros(256, 256, device="cuda"))


def main() -> int:
    device = os.environ.get("WEIR_DEVICE", "cpu")
    if not device.startswith("cuda"):
        skip("PyTorch captures graphs only on a GPU, and WEIR_DEVICE names none")
    if not importlib.util.find_spec("torch"):
        skip(f"{sys.executable} does not have PyTorch")
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available() or not hasattr(torch.cuda.CUDAGraph, "raw_cuda_graph"):
        skip(f"PyTorch {torch.__version__} lacks CUDA or raw_cuda_graph()")
    torch.cuda.set_device(int(device.partition(":")[2] or 0))
    torch.manual_seed(1)
    bridge = Bridge()
    with torch.no_grad():
        check_models(torch, bridge)
    left = bridge.close()
    check(left == 0, f"{left} handles are left")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
