"""weir runs on one thread while PyTorch captures and replays graphs, in global mode, on another.

python3 DIR/share/pytorch_capture.py DIR

DIR is from `./dev bundle DIR`. The host needs only a GPU, its driver and PyTorch.
"""

import ctypes
import functools
import importlib
import itertools
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

COUNT = 1 << 12
FREE_RUNNING_S = 5
STEP_LIMIT_S = 60


class Failure(Exception):
    pass


class Weir:
    """The steps of workload.c. ctypes releases the GIL while one runs."""

    def __init__(self, folder: str) -> None:
        library = ctypes.CDLL(str(Path(folder, "share", "capture_workload.so").resolve()))
        self._run_step, name_of = library["workload_run_step"], library["workload_step_name"]
        for function in (self._run_step, name_of):
            function.restype, function.argtypes = ctypes.c_char_p, [ctypes.c_size_t]
        self.names = [name.decode() for name in itertools.takewhile(bool, map(name_of, itertools.count()))]
        self.thread = ThreadPoolExecutor(1)
        self.begun: list[str] = []

    def run_step(self, index: int) -> None:
        self.begun.append(self.names[index])
        if message := self._run_step(index):
            raise Failure(f"weir failed in {self.names[index]}: {message.decode()}")

    def run_step_on_its_thread(self, index: int) -> None:
        self.thread.submit(self.run_step, index).result(STEP_LIMIT_S)

    def run_until(self, deadline: float) -> int:
        rounds = 0
        while time.monotonic() < deadline:
            for index in range(len(self.names)):
                self.run_step(index)
            rounds += 1
        return rounds


def capture_and_replay(torch: Any, x: Any, amount: int, meanwhile: Callable[[], object]) -> None:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="global"):
        doubled = x * 2
        meanwhile()
        y = doubled + amount
    x.fill_(amount)
    graph.replay()
    if not bool((y == 3 * amount).all()):
        raise Failure(f"PyTorch's replay gave {y[:3].tolist()}, expected {3 * amount}")


def each_step_within_a_capture(torch: Any, x: Any, weir: Weir) -> None:
    for index, name in enumerate(weir.names):
        capture_and_replay(torch, x, index + 1, functools.partial(weir.run_step_on_its_thread, index))
        print("ok     within a capture:", name, flush=True)


def both_in_loops(torch: Any, x: Any, weir: Weir) -> None:
    deadline = time.monotonic() + FREE_RUNNING_S
    rounds = weir.thread.submit(weir.run_until, deadline)
    captures = 0
    while not rounds.done():
        if time.monotonic() > deadline + STEP_LIMIT_S:
            raise Failure("weir's thread is stuck")
        captures += 1
        # Captures of many lengths begin and end within each of weir's steps.
        capture_and_replay(torch, x, captures, functools.partial(time.sleep, captures % 5 * 0.002))
    print(f"ok     {rounds.result()} rounds of weir's steps beside {captures} captures", flush=True)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    os.environ.setdefault("WEIR_DEVICE", "cuda:0")
    weir = Weir(sys.argv[1])
    torch = importlib.import_module("torch")
    x = torch.zeros(COUNT, dtype=torch.int32, device="cuda")
    try:
        capture_and_replay(torch, x, 1, lambda: None)
        print("ok     PyTorch", torch.__version__, "captures alone", flush=True)
        each_step_within_a_capture(torch, x, weir)
        both_in_loops(torch, x, weir)
    except Exception as error:  # noqa: BLE001 (any other way out would wait for weir's thread)
        cause: BaseException | None = error
        while cause:
            print(f"FAILED {type(cause).__name__}: {cause}")
            cause = cause.__context__
        print("weir's latest steps, the newest last:", weir.begun[-4:], flush=True)
        os._exit(1)  # weir's thread may be stuck, and PyTorch's capture may still be open
    return 0


if __name__ == "__main__":
    sys.exit(main())
