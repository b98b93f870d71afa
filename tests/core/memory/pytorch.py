"""PyTorch tensors, on the device and pinned, go through weir and back by DLPack with no copy.

python3 DIR/share/pytorch_dlpack.py DIR     on a GPU; `./dev bundle DIR` packs this file under that name
python3 pytorch.py BUILD_DIR --numpy        a dry run, with NumPy and the CPU device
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
FRESH_VERSIONED, USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"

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
        self._add_versioned = declare(library, "bridge_add_versioned", POINTER, POINTER, ctypes.c_uint32)
        self._new_pinned = declare(
            library, "bridge_new_pinned", POINTER, ctypes.c_size_t, ctypes.c_int32, ctypes.c_bool
        )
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

    def add_versioned(self, capsule: object, amount: int) -> object:
        tensor = open_capsule(capsule, FRESH_VERSIONED)
        rename_capsule(capsule, USED_VERSIONED)
        result = self._add_versioned(tensor, amount)
        self.raise_any_error()
        return new_capsule(result, FRESH_VERSIONED, None)

    def new_pinned(self, value: int, sealed: bool = False) -> object:
        result = self._new_pinned(COUNT, value, sealed)
        self.raise_any_error()
        return new_capsule(result, FRESH_VERSIONED, None)

    def check_refusal(self, capsule: object, cause: str, versioned: bool = False) -> None:
        message = "it was accepted"
        try:
            if versioned:
                self.add_versioned(capsule, 1)
            else:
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


def to_versioned(tensor: Any) -> object:
    return tensor.__dlpack__(max_version=(1, 0))


def versioned_round_trip(torch: Any, bridge: Bridge, x: Any, kind: str) -> None:
    expected = x + 5
    torch.cuda.synchronize()
    y = torch.from_dlpack(bridge.add_versioned(to_versioned(x), 5))
    bridge.sync()
    check(y.data_ptr() == x.data_ptr(), f"{kind}, no copy: {x.data_ptr():#x} came back as {y.data_ptr():#x}")
    check(y.dtype == x.dtype and y.device == x.device, f"{kind}: it came back as {y.dtype} on {y.device}")
    check(torch.equal(y, expected), f"{kind}: {y[:3].tolist()}, expected {expected[:3].tolist()}")


def versioned_and_pinned(torch: Any, bridge: Bridge) -> None:
    series = torch.arange(COUNT, dtype=torch.int32)
    versioned_round_trip(torch, bridge, series.cuda(), "a versioned tensor on the device")
    versioned_round_trip(torch, bridge, series.pin_memory(), "PyTorch's pinned memory")
    weirs = torch.from_dlpack(bridge.new_pinned(7))
    check(weirs.device.type == "cpu" and weirs.is_pinned(), f"weir's memory is pinned, on {weirs.device}")
    check(bool((weirs.cuda() == 7).all()), f"weir's pinned memory begins {weirs[:3].tolist()}, expected 7s")
    versioned_round_trip(torch, bridge, weirs, "weir's pinned memory")
    bridge.check_refusal(to_versioned(series), "is not pinned", versioned=True)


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
    versioned_and_pinned(torch, bridge)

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

    y = numpy.from_dlpack(Exported(bridge.add_versioned(to_versioned(x), 5)))
    bridge.sync()
    check(y.ctypes.data == x.ctypes.data and y.flags.writeable, "a versioned tensor comes back writable")
    check((y == numpy.arange(COUNT) + 10).all(), f"its sum begins {y[:3]}")
    y.flags.writeable = False
    bridge.check_refusal(to_versioned(y), "sealed", versioned=True)
    for sealed in (False, True):
        y = numpy.from_dlpack(Exported(bridge.new_pinned(7, sealed)))
        check((y == 7).all() and y.flags.writeable != sealed, f"weir's pinned memory, with {sealed=}")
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
