"""The model rows: f16, from pinned memory to pinned memory, against the best of three ways to run PyTorch.

Each row has a process. They export and compile side by side, and then take turns to be timed.
"""

import multiprocessing
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import transformers

sys.path.append(str(Path(__file__).resolve().parents[1] / "graph" / "pipeline" / "onnx"))
import architectures
from bridge import Model

__all__ = ["TOKENS", "Json", "architectures", "checked_error", "run"]

MUST_REACH = {"minilm_1": 0.80, "bert_1": 0.80, "resnet50_1": 1.00, "vit_1": 1.00}
MUST_REACH_AT_32 = 1.40
TOKENS = 128
TOLERANCE = 1e-2  # of the norm of the result in f32
ROUNDS, RUNS = 11, 20

Json = dict[str, Any]
Way = Callable[[], object]


class Baseline:
    """One way to run the model in PyTorch, with both copies."""

    def __init__(self, model: Any, inputs: list[Any], wanted: Any) -> None:
        self.model = model
        self.pinned = [x.pin_memory() for x in inputs]
        self.on_device = [x.cuda() for x in inputs]
        self.output = torch.full(wanted.shape, torch.nan, dtype=torch.float16).pin_memory()
        self.stream = torch.cuda.Stream()
        self.graph: Any = None
        with torch.cuda.stream(self.stream):
            for _ in range(3):
                self.issue()
        torch.cuda.synchronize()

    def issue(self) -> None:
        for to, given in zip(self.on_device, self.pinned, strict=True):
            to.copy_(given, non_blocking=True)
        self.output.copy_(self.model(*self.on_device), non_blocking=True)

    def capture(self) -> "Baseline":
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=self.stream):
            self.issue()
        self.output.fill_(torch.nan)
        return self

    def run(self) -> None:
        if self.graph:
            self.graph.replay()
        else:
            self.issue()
        torch.cuda.synchronize()


class ChannelsLast(architectures.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.to(memory_format=torch.channels_last)

    def forward(self, images: Any) -> Any:
        return self.model(images.contiguous(memory_format=torch.channels_last))


def tuned(kind: str, model: Any) -> Any:
    if kind == "resnet50":
        return ChannelsLast(model)
    if kind == "vit":
        # Under capture, transformers may make a mask that hides nothing. It makes none for an unknown name.
        transformers.AttentionInterface.register("unmasked", transformers.AttentionInterface()["sdpa"])
        model.model.set_attn_implementation("unmasked")
    return model


def checked_error(who: str, found: Any, wanted: Any) -> float:
    error = float((found.float() - wanted).norm() / wanted.norm())
    if not error <= TOLERANCE:
        raise RuntimeError(f"the relative error of {who} is {error:.3g}")
    return error


def time_in_turns(ways: dict[str, Way]) -> dict[str, float]:
    """Medians in microseconds. The first round is a warm-up."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, run in ways.items():
            for _ in range(RUNS):
                start = time.perf_counter()
                run()
                times[name].append((time.perf_counter() - start) * 1e6)
    return {name: statistics.median(each[RUNS:]) for name, each in times.items()}


class Row:
    def __init__(self, name: str, folder: Path, work: Path) -> None:
        self.name = name
        kind, batch = name.split("_")
        torch.set_grad_enabled(False)
        torch.set_num_threads(2)
        torch.backends.cudnn.allow_tf32 = False
        model = architectures.build(kind, published=False).cuda().half()
        given = architectures.ARCHITECTURES[kind].make_inputs({"batch": int(batch), "sequence": TOKENS})
        inputs = [x.half() if x.is_floating_point() else x for x in given.values()]
        self.wanted = model.float()(
            *(x.cuda().float() if x.is_floating_point() else x.cuda() for x in inputs)
        ).cpu()
        architectures.export(kind, model.half(), "dynamo", work / f"{name}.onnx")
        self.request = Model(folder, work / f"{name}.onnx").prepare([x.numpy() for x in inputs])
        self.request.freeze()

        self.model, self.inputs = tuned(kind, model), inputs
        self.compiled = torch.compile(self.model, dynamic=False, options={"freezing": True})
        Baseline(self.compiled, inputs, self.wanted)

    def measure(self) -> Json:
        """It needs a new thread, for which cuDNN times its algorithms afresh, now that the device is quiet."""
        torch.set_grad_enabled(False)
        torch.backends.cudnn.benchmark = True
        baselines = {
            "eager": Baseline(self.model, self.inputs, self.wanted),
            "graph": Baseline(self.model, self.inputs, self.wanted).capture(),
            "compiled": Baseline(self.compiled, self.inputs, self.wanted).capture(),
        }
        times = time_in_turns({"weir": self.request.run} | {key: way.run for key, way in baselines.items()})
        for key, way in baselines.items():
            checked_error(key, way.output, self.wanted)
        error = checked_error("weir", torch.from_numpy(self.request.outputs[0]), self.wanted)
        own, best = times["weir"], min(times[key] for key in baselines)
        must_reach = MUST_REACH.get(self.name, MUST_REACH_AT_32)
        print(f"{self.name}: {', '.join(f'{key} {us:.0f} us' for key, us in times.items())}", file=sys.stderr)
        return {
            "name": self.name,
            "unit": "us",
            "weir": own,
            "baseline": best,
            "ratio": own / best,
            "must_reach": must_reach,
            "met": own / best <= must_reach,
            "details": times | {"kernels": self.request.kernels, "error": error},
        }


def run_one(name: str, folder: Path, work: Path, all_ready: Any, turn: Any) -> Json | None:
    try:
        try:
            row = Row(name, folder, work)
        finally:
            all_ready.wait()
        with turn:
            return ThreadPoolExecutor(1).submit(row.measure).result()
    except Exception:  # noqa: BLE001 - the other rows are still worth having
        print(f"the row {name} failed:\n{traceback.format_exc()}", file=sys.stderr)
        return None


def run(names: list[str], folder: Path, work: Path) -> list[Json]:
    """Leaves out the rows that fail."""
    if not torch.cuda.is_available():
        raise RuntimeError("these rows need a GPU")
    spawning = multiprocessing.get_context("spawn")
    with spawning.Manager() as manager, ProcessPoolExecutor(len(names), spawning) as pool:
        all_ready, turn = manager.Barrier(len(names)), manager.Lock()
        futures = [pool.submit(run_one, name, folder, work, all_ready, turn) for name in names]
        return [row for future in futures if (row := future.result())]
