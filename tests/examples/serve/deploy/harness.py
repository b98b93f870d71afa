"""A model whose answers weir-load can check, and the processes of a load test."""

import json
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, Any

import numpy as np

LAYERS = 3
MAX_BATCH = 256
POOL_ROWS = 509  # more than are ever in flight
PATIENCE_SECONDS = 60
LOAD_THREADS = max(len(os.sched_getaffinity(0)) * 3 // 8, 2)  # more than the server has, given the cores


def require(condition: object, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS / 3
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting until {what}")
        time.sleep(0.01)


@dataclass(frozen=True)
class Model:
    """Square linear layers with bias, ReLU between. Element 0 passes through and touches no other."""

    folder: Path
    width: int

    @property
    def path(self) -> Path:
        return self.folder / "mlp.json"

    @property
    def pool(self) -> Path:
        return self.folder / "pool.f32"

    @property
    def serve_arguments(self) -> list[object]:
        return [self.path]

    @property
    def load_arguments(self) -> list[object]:
        return [self.pool, "--width", self.width]

    def layers(self) -> list[tuple[Any, Any]]:
        return [
            (np.load(self.folder / f"w{i}.npy"), np.load(self.folder / f"b{i}.npy")) for i in range(LAYERS)
        ]

    def answer(self, x: Any) -> Any:
        """In double precision."""
        for i, (weight, bias) in enumerate(self.layers()):
            x = (np.maximum(x, 0) if i else x) @ weight.T.astype(np.float64) + bias
        return x

    def save(self, seed: int = 1) -> "Model":
        random = np.random.default_rng(seed)
        for i in range(LAYERS):
            weight = random.normal(0, (2 / self.width) ** 0.5, (self.width, self.width))
            bias = random.normal(0, 0.1, self.width)
            weight[0, :] = weight[:, 0] = bias[0] = 0
            weight[0, 0] = 1
            np.save(self.folder / f"w{i}.npy", weight.astype(np.float32))
            np.save(self.folder / f"b{i}.npy", bias.astype(np.float32))
        inputs = random.standard_normal((POOL_ROWS, self.width), np.float32)
        np.hstack([inputs, self.answer(inputs)]).astype(np.float32).tofile(self.pool)
        self.path.write_text(json.dumps(self.description()))
        return self

    def description(self) -> dict[str, object]:
        names = ["x", *(f"h{i}" for i in range(1, LAYERS)), "y"]
        steps = []
        for i in range(LAYERS):
            if i:
                steps.append({"kernel": "nn.relu", "args": {"n": f"batch * {self.width}", "x": names[i]}})
            sizes = {"m": "batch", "n": self.width, "k": self.width}
            arrays = {"x": names[i], "w": f"w{i}", "bias": f"b{i}", "y": names[i + 1]}
            steps.append({"kernel": "nn.linear", "args": {**sizes, **arrays}})
        rows = {"dtype": "f32", "shape": ["batch", self.width]}
        return {
            "weir": 1,
            "name": "mlp",
            "batch": {"max": MAX_BATCH},
            "inputs": {"x": rows},
            "outputs": {"y": rows},
            "temps": dict.fromkeys(names[1:-1], rows),
            "weights": {f"{kind}{i}": {"path": f"{kind}{i}.npy"} for kind in "wb" for i in range(LAYERS)},
            "steps": steps,
        }


@contextmanager
def running(*command: object, log: IO[str] | None = None) -> Iterator["subprocess.Popen[str]"]:
    """A child that does not outlive the block."""
    with subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.PIPE, stderr=log, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    port: int

    def metrics(self) -> dict[str, float]:
        """Each series by its name and labels, without the histograms' buckets."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            lines = connection.getresponse().read().decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
        return {series: float(value) for series, value in pairs if "_bucket{" not in series}

    def reload(self, label: str = 'outcome="ok"') -> None:
        """Waits until a reload with this label has ended."""
        before = self.metric("weir_reloads_total", label)
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.metric("weir_reloads_total", label) > before, f"a reload has {label}")

    def metric(self, name: str, label: str = "") -> float:
        """The sum of the series of this name that have this label."""
        found = self.metrics()
        values = [
            value for series, value in found.items() if series.split("{")[0] == name and label in series
        ]
        require(values, f"/metrics has no {name} {label}, only {list(found)}")
        return sum(values)

    def answered(self) -> float:
        return self.metric("weir_requests_total", 'outcome="ok"')

    def device_bytes(self) -> float:
        return self.metric("weir_device_bytes")

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf(
            "SC_PAGE_SIZE"
        )

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stop(self) -> None:
        self.process.terminate()
        status = self.process.wait(PATIENCE_SECONDS)
        require(status == 0, f"the server exited with {status} after SIGTERM")


@contextmanager
def serving(*command: object, log: IO[str] | None = None) -> Iterator[Server]:
    """Starts a server that announces its port as weir-serve does."""
    with running(*command, log=log) as process:
        assert process.stdout
        spoke = select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        line = process.stdout.readline() if spoke else ""
        match = re.fullmatch(r"listening on http://127\.0\.0\.1:(\d+)\n", line)
        if not match:
            raise RuntimeError(f"{command[0]} did not start; it printed {line!r}")
        yield Server(process, int(match[1]))


def serve_command(folder: Path, *arguments: object) -> list[object]:
    return [folder / "bin/weir-serve", *arguments, "--port", 0]


def load_command(folder: Path, model: Any, port: int, **options: float) -> list[object]:
    words = [f"--{name}={value}" for name, value in {"threads": min(LOAD_THREADS, 8), **options}.items()]
    return [folder / "bin/weir-load", *model.load_arguments, "--port", port, *words]


def report_of(load: "subprocess.Popen[str]") -> dict[str, Any]:
    """Waits for weir-load, which bounds its own time."""
    output = load.communicate()[0]
    require(output, f"weir-load exited with {load.returncode} and no report")
    report: dict[str, Any] = json.loads(output)
    require(bool(load.returncode) == bool(report["failures"]), f"exit status {load.returncode} with {report}")
    return report


def run_load(folder: Path, model: Any, port: int, **options: float) -> dict[str, Any]:
    with running(*load_command(folder, model, port, **options)) as load:
        return report_of(load)


def all_right(report: dict[str, Any]) -> dict[str, Any]:
    require(report["failures"] == 0, f"requests failed: {report}")
    return report
