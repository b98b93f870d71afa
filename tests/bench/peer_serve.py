"""The `serve` row: weir-load against weir-serve, and against aiohttp on uvloop batching into PyTorch.

The model has the `mlp` row's layers, with weights that let weir-load tell each answer from every other.
"""

import os
import sys
from pathlib import Path
from typing import Any

DEPLOY = Path(__file__).resolve().parents[1] / "examples/serve/deploy"
sys.path.insert(0, str(DEPLOY))

from harness import Model, Server, all_right, run_load, serve_command, serving

WIDTH = 32 if os.environ.get("WEIR_DEVICE") == "cpu" else 1024
MUST_REACH = 0.20
WARM_SECONDS = 1
SECONDS = 2


def measure(folder: Path, model: Any, server: Server, side: str) -> dict[str, Any]:
    """Every answer is checked, and one failure ends the row."""
    all_right(run_load(folder, model, server.port, seconds=WARM_SECONDS))
    cpu_before = server.cpu_seconds()
    report = all_right(run_load(folder, model, server.port, seconds=SECONDS))
    report["server_cores"] = (server.cpu_seconds() - cpu_before) / report["seconds"]
    print(f"{side}: {report} {server.metrics()}", file=sys.stderr, flush=True)
    return report


def compare(
    name: str, must_reach: float, folder: Path, model: Any, baseline: list[object]
) -> dict[str, object]:
    """`baseline` is a script beside the harness, and its arguments."""
    commands = {
        "weir": serve_command(folder, *model.serve_arguments),
        "one_thread": serve_command(folder, *model.serve_arguments, "--threads", 1),
        "baseline": [sys.executable, "-B", DEPLOY / str(baseline[0]), *baseline[1:]],
    }
    microseconds, details = {}, {}
    for side, command in commands.items():
        with serving(*command) as server:
            report = measure(folder, model, server, f"{name}, {side}")
        microseconds[side] = 1e6 / report["requests_per_second"]
        for key in ("requests_per_second", "server_cores", "client_cores"):
            details[f"{side}_{key}"] = round(report[key], 2)
        for key in ("p50", "p99"):
            details[f"{side}_latency_{key}_us"] = report["latency_us"][key]

    ratio = microseconds["weir"] / microseconds["baseline"]
    details["one_thread_ratio"] = microseconds["one_thread"] / microseconds["baseline"]
    return {
        "name": name,
        "unit": "us/req",
        "weir": microseconds["weir"],
        "baseline": microseconds["baseline"],
        "ratio": ratio,
        "weir_p99": None,
        "baseline_p99": None,
        "must_reach": must_reach,
        "met": ratio <= must_reach,
        "details": details,
    }


def run(folder: Path, work: Path) -> dict[str, object]:
    model = Model(work, WIDTH).save()
    return compare("serve", MUST_REACH, folder, model, ["torch_server.py", model.folder, WIDTH])
