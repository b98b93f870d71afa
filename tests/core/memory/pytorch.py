"""A PyTorch tensor goes through weir and back by DLPack, with no copy and no wait on the host.

python3 pytorch.py BUNDLE_DIR            on a GPU
python3 pytorch.py BUILD_DIR --numpy     a dry run, with NumPy and the CPU device
"""

import ctypes
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

COUNT = 1 << 16
BUSY_CYCLES = 1_000_000_000  # about half a second
# A capsule keeps only a pointer to its name.
FRESH, USED = b"dltensor", b"used_dltensor"

failures: list[str] = []


def check(holds: object, claim: str) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        failures.append(claim)


def soon(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + 2
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def declare(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


POINTER, TEXT = ctypes.c_void_p, ctypes.c_char_p
open_capsule = declare(ctypes.pythonapi, "PyCapsule_GetPointer", POINTER, ctypes.py_object, TEXT)
rename_capsule = declare(ctypes.pythonapi, "PyCapsule_SetName", ctypes.c_int, ctypes.py_object, TEXT)
new_capsule = declare(ctypes.pythonapi, "PyCapsule_New", ctypes.py_object, POINTER, TEXT, POINTER)


class WeirError(Exception):
    pass


class Bridge:
    def __init__(self, folder: str, device: str) -> None:
        library = ctypes.CDLL(str(Path(folder, "share", "dlpack_bridge.so").resolve()))
        self._error = declare(library, "bridge_error", TEXT)
        self._add = declare(library, "bridge_add", POINTER, POINTER, ctypes.c_uint32, POINTER, POINTER)
        self.sync = declare(library, "bridge_sync", None)
        self.close = declare(library, "bridge_close", ctypes.c_size_t)
        declare(library, "bridge_open", None, TEXT)(device.encode())
        self.raise_any_error()

    def raise_any_error(self) -> None:
        if message := self._error():
            raise WeirError(message.decode())

    def add(self, capsule: object, amount: int, producer: int = 0, consumer: int = 0) -> object:
        tensor = open_capsule(capsule, FRESH)
        rename_capsule(capsule, USED)
        result = self._add(tensor, amount, producer, consumer)
        self.raise_any_error()
        return new_capsule(result, FRESH, None)

    def check_refusal(self, capsule: object, cause: str) -> None:
        message = "it was accepted"
        try:
            self.add(capsule, 1)
        except WeirError as error:
            message = str(error)
        check(cause in message, f"refused with '{cause}': {message}")


def busy_round_trip(torch: Any, bridge: Bridge, producer: Any, consumer: Any, cycles: int) -> None:
    x = torch.zeros(COUNT, dtype=torch.int32, device="cuda")
    series = torch.arange(COUNT, dtype=torch.int32, device="cuda")
    doubled = torch.empty_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(producer):
        torch.cuda._sleep(cycles)
        x.copy_(series)
    y = torch.from_dlpack(bridge.add(torch.to_dlpack(x), 5, producer.cuda_stream, consumer.cuda_stream))
    was_busy = not producer.query()
    with torch.cuda.stream(consumer):
        torch.mul(y, 2, out=doubled)
    torch.cuda.synchronize()
    bridge.sync()
    if cycles == BUSY_CYCLES:
        check(was_busy, "the producer was still busy when weir returned")
    check(y.data_ptr() == x.data_ptr(), f"no copy: {x.data_ptr():#x} came back as {y.data_ptr():#x}")
    check(y.dtype == x.dtype and y.device == x.device, f"it came back as {y.dtype} on {y.device}")
    check(torch.equal(doubled, (series + 5) * 2), f"in order: {doubled[:3].tolist()}, expected [10, 12, 14]")


def with_pytorch(folder: str) -> Bridge:
    torch = importlib.import_module("torch")
    torch.cuda.init()
    bridge = Bridge(folder, "cuda:0")
    before = torch.cuda.memory_allocated()
    side, other, default = torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.default_stream()
    # PyTorch loads a kernel at its first launch, which waits for the device and would hide a race.
    busy_round_trip(torch, bridge, side, other, 1)
    busy_round_trip(torch, bridge, side, other, BUSY_CYCLES)
    busy_round_trip(torch, bridge, default, side, BUSY_CYCLES)

    bridge.check_refusal(torch.to_dlpack(torch.zeros(4, 8, device="cuda").t()), "not contiguous")
    bridge.check_refusal(torch.to_dlpack(torch.zeros(4)), "is on cpu:0")
    bridge.check_refusal(torch.to_dlpack(torch.empty(4, dtype=torch.complex64, device="cuda")), "code 5")
    freed = soon(lambda: bool(torch.cuda.memory_allocated() == before))
    check(freed, f"every tensor was deleted: {torch.cuda.memory_allocated() - before} bytes are left")
    return bridge


class Exported:
    """NumPy takes an object with the protocol's methods, and not a bare capsule."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **_options: object) -> object:
        return self.capsule


def with_numpy(folder: str) -> Bridge:
    numpy = importlib.import_module("numpy")
    bridge = Bridge(folder, "cpu")
    x = numpy.arange(COUNT, dtype=numpy.int32)
    before = sys.getrefcount(x)
    y = numpy.from_dlpack(Exported(bridge.add(x.__dlpack__(), 5)))
    bridge.sync()
    check(y.ctypes.data == x.ctypes.data, "no copy")
    check(y.dtype == x.dtype and (y == numpy.arange(COUNT) + 5).all(), f"the sum begins {y[:3]}")
    check(sys.getrefcount(x) > before, "the result keeps the array")
    del y
    bridge.check_refusal(x.reshape(4, -1).T.__dlpack__(), "not contiguous")
    bridge.check_refusal(x.view(numpy.complex64).__dlpack__(), "code 5")
    check(soon(lambda: sys.getrefcount(x) == before), "every tensor was deleted, once")
    return bridge


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--numpy"]):
        sys.exit(__doc__)
    bridge = (with_numpy if sys.argv[2:] else with_pytorch)(sys.argv[1])
    bridge.raise_any_error()
    left = bridge.close()
    check(left == 0, f"{left} handles are left")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
