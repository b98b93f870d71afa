"""Serves a million distinct requests over 256 connections, with reloads, and checks answers and memory."""

import argparse
import json
import signal
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from harness import (
    Model,
    Server,
    load_command,
    report_of,
    run_load,
    running,
    serve_command,
    serving,
    wait_until,
)

MIB = 1 << 20
RELOADS = 6
SAMPLE_SECONDS = 0.02
MAX_GROWTH_MIB = {"resident": 8, "device": 0}  # over the last 400,000 requests; the weights are 12 MiB


def sample(server: Server) -> dict[str, float]:
    return {
        "answered": server.answered(),
        "resident": server.resident_bytes() / MIB,
        "device": server.device_bytes() / MIB,
    }


def reload(server: Server) -> None:
    before = server.reloads()
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: server.reloads() > before, "the server has reloaded")


def load_with_reloads(
    server: Server, command: list[object], requests: int
) -> tuple[dict[str, Any], list[dict[str, float]], int]:
    """weir-load's report, the samples taken meanwhile, and the number of reloads that ended under load."""
    samples, reloads = [], 0
    with running(*command) as load:
        while load.poll() is None:
            samples.append(sample(server))
            if reloads < RELOADS and samples[-1]["answered"] > requests * (reloads + 0.25) / (RELOADS + 1):
                reload(server)
                reloads += load.poll() is None
            time.sleep(SAMPLE_SECONDS)
        return report_of(load), samples, reloads


def by_fifth(samples: list[dict[str, float]], kind: str) -> list[float]:
    """Medians, since a reload holds two sets of weights for a moment."""
    size = max(len(samples) // 5, 1)
    return [
        round(median(one[kind] for one in samples[i * size :][:size] or samples[-1:]), 2) for i in range(5)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a bundle or a build folder")
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, default=1024, help="of the model's three layers")
    parser.add_argument(
        "--seconds", type=float, default=25, help="the load is cut short, and fails, after this"
    )
    options = parser.parse_args()
    folder, requests = options.folder.resolve(), options.requests
    failed = []

    def check(name: str, passed: object, seen: object) -> None:
        print(f"{'ok' if passed else 'FAILED'}: {name}: {json.dumps(seen)}", flush=True)
        if not passed:
            failed.append(name)

    with tempfile.TemporaryDirectory() as work:
        model = Model(Path(work), options.width).save()
        with serving(*serve_command(folder, model.pipeline)) as server:
            command = load_command(folder, model, server.port, requests=requests, seconds=options.seconds)
            report, samples, reloads = load_with_reloads(server, command, requests)
            check("every request has its own right answer", report["right"] == requests, report)
            check("the server counted as many", server.answered() == requests, server.answered())
            check("reloads under load", reloads > 0, reloads)
            for kind, limit in MAX_GROWTH_MIB.items():
                fifths = by_fifth(samples, kind)
                seen = {
                    "mib_by_fifth": fifths,
                    "peak": max(one[kind] for one in samples),
                    "samples": len(samples),
                }
                # The first fifth warms up.
                check(f"{kind} memory is flat", fifths[-1] - max(fifths[1:3]) <= limit, seen)

            model.save(seed=2)
            stale = run_load(folder, model, server.port, requests=64)
            reload(server)
            fresh = run_load(folder, model, server.port, requests=1024)
            seen = {"wrong_before": stale["wrong"], "right_after": fresh["right"]}
            check("a reload brings new weights", stale["wrong"] == 64 and fresh["right"] == 1024, seen)
            print("metrics:", json.dumps(server.metrics()))
            server.stop()
            print("ok: exit 0 after SIGTERM")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
