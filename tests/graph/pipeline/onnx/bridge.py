"""Runs models in this process, through bridge.c."""

import ctypes
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import ml_dtypes
import numpy

MAX_RANK = 8
# In the order of weir_type, which starts at 1.
TYPES = [numpy.dtype(name) for name in ("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2")]
TYPES += [numpy.dtype(ml_dtypes.bfloat16), numpy.dtype("f4"), numpy.dtype("f8")]
PRECISIONS = {None: 0, "f16": 10, "bf16": 11, "f32": 12}

Array = Any
Handle = ctypes.c_void_p


class WeirError(Exception):
    pass


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("rank", ctypes.c_uint32),
        ("shape", ctypes.c_size_t * MAX_RANK),
        ("count", ctypes.c_size_t),
    )


class Bridge:
    def __init__(self, folder: Path) -> None:
        self.library = ctypes.CDLL(str(folder / "share" / "onnx_bridge.so"))
        self.library.bridge_error.restype = ctypes.c_char_p
        self.call("bridge_open")

    def check(self) -> None:
        if message := self.library.bridge_error():
            raise WeirError(message.decode())

    def call(self, name: str, *arguments: object) -> Handle:
        function = self.library[name]
        function.restype = Handle
        result = Handle(function(*arguments))
        self.check()
        return result


@functools.cache
def open_bridge(folder: Path) -> Bridge:
    return Bridge(folder)


class Request:
    """A model at the sizes of some inputs. `outputs` are views of pinned memory, which close() frees."""

    def __init__(self, bridge: Bridge, pipeline: Handle, inputs: Sequence[Array]) -> None:
        self.bridge = bridge
        shapes = (Tensor * len(inputs))(*(Tensor(rank=x.ndim, shape=x.shape) for x in inputs))
        self.handle = bridge.call("bridge_prepare", pipeline, shapes)
        self.kernels = bridge.call("bridge_kernels", self.handle).value or 0
        ports: list[Array] = []
        while address := bridge.call("bridge_tensor", self.handle, ctypes.c_size_t(len(ports))).value:
            ports.append(self.view(len(ports), Tensor.from_address(address)))
        self.inputs, self.outputs = ports[: len(inputs)], ports[len(inputs) :]
        for port, given in zip(self.inputs, inputs, strict=True):
            port[...] = given

    def view(self, port: int, tensor: Tensor) -> Array:
        dtype, shape = TYPES[tensor.type - 1], tensor.shape[: tensor.rank]
        address = self.bridge.call("bridge_memory", self.handle, ctypes.c_size_t(port)).value or 0
        memory = (ctypes.c_char * (tensor.count * dtype.itemsize)).from_address(address)
        return numpy.frombuffer(memory, dtype).reshape(shape) if tensor.count else numpy.empty(shape, dtype)

    def freeze(self) -> None:
        self.bridge.call("bridge_freeze", self.handle)

    def run(self) -> None:
        if self.bridge.library.bridge_run(self.handle):
            self.bridge.check()

    def close(self) -> None:
        self.bridge.call("bridge_finish", self.handle)


class Model:
    def __init__(self, folder: Path, path: Path, precision: str | None = None) -> None:
        self.bridge = open_bridge(folder)
        self.pipeline = self.bridge.call("bridge_load", bytes(path), PRECISIONS[precision])
        self.kernels = 0  # of the last run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bridge.call("weir_pipeline_free", self.pipeline)

    def prepare(self, inputs: Sequence[Array]) -> Request:
        return Request(self.bridge, self.pipeline, inputs)

    def run(self, inputs: Sequence[Array], frozen: bool = False) -> list[Array]:
        request = self.prepare(inputs)
        self.kernels = request.kernels
        try:
            if frozen:
                request.freeze()
            request.run()
            return [output.copy() for output in request.outputs]
        finally:
            request.close()
