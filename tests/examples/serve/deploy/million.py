"""Serves a million requests over 256 connections, with disconnects and reloads, and checks answers and memory.

The encoders get random lengths, and a bad id in one request of 200. Every third reload finds a damaged file.
"""

import argparse
import importlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from encoder import Encoder
from harness import (
    Model,
    Server,
    load_command,
    report_of,
    run_load,
    running,
    serve_command,
    serving,
)

MIB = 1 << 20
RELOADS = 9
BAD_EVERY = 200
DROP_EVERY = 997
MIN_REQUESTS_FOR_FLAT = 100_000  # fewer do not reach the pools' high-water marks
SAMPLE_SECONDS = 0.02
MAX_GROWTH_MIB = {"resident": 8, "device": 0}  # over the last 400,000 requests, and their reloads


def sample(server: Server) -> dict[str, float]:
    return {
        "answered": server.answered(),
        "resident": server.resident_bytes() / MIB,
        "device": server.device_bytes() / MIB,
    }


def reload_damaged(server: Server, path: Path) -> None:
    good, damaged = path.with_suffix(".good"), path.with_suffix(".damaged")
    damaged.write_bytes(path.read_bytes()[:100])
    os.link(path, good)
    damaged.replace(path)
    server.reload('outcome="failed"')
    good.replace(path)


def device_use_after_reload(server: Server, path: Path) -> float:
    server.reload()
    reload_damaged(server, path)  # it starts only once the old revision has gone
    return server.metric("weir_device_used_bytes")


def load_with_reloads(
    server: Server, path: Path, command: list[object], requests: int
) -> tuple[dict[str, Any], list[dict[str, float]], list[list[float]]]:
    """weir-load's report, the samples taken meanwhile, and when each reload under load began and ended."""
    samples: list[dict[str, float]] = []
    reloads: list[list[float]] = []
    with running(*command) as load:
        while load.poll() is None:
            samples.append(sample(server))
            is_due = samples[-1]["answered"] > requests * (len(reloads) + 0.25) / (RELOADS + 0.5)
            if len(reloads) < RELOADS and is_due:
                began = time.monotonic()
                if len(reloads) % 3 == 1:
                    reload_damaged(server, path)
                else:
                    server.reload()
                if load.poll() is None:
                    reloads.append([began, time.monotonic()])
            time.sleep(SAMPLE_SECONDS)
        report = report_of(load)
    start = report.pop("monotonic_start_us") / 1e6
    return report, samples, [[round(moment - start, 3) for moment in each] for each in reloads]


def by_fifth(samples: list[dict[str, float]], kind: str, requests: int) -> list[float]:
    """A median for each fifth of the requests. One that a reload has filled takes the sample after it."""
    medians = []
    for i in range(5):
        later = [one for one in samples if one["answered"] >= requests * i / 5] or samples[-1:]
        within = [one for one in later if one["answered"] < requests * (i + 1) / 5] or later[:1]
        medians.append(round(median(one[kind] for one in within), 2))
    return medians


def make_model(options: argparse.Namespace, work: Path) -> Any:
    if options.model == "minilm":
        return importlib.import_module("minilm").MiniLM(work, BAD_EVERY).save()
    if options.model == "encoder":
        return Encoder(work, options.width or 64, options.max_length, BAD_EVERY).save()
    return Model(work, options.width or 1024).save()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a bundle or a build folder")
    parser.add_argument("--model", choices=["encoder", "minilm", "mlp"], default="encoder")
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, help="of the encoder, or of the MLP's three layers")
    parser.add_argument("--max-length", type=int, default=128, help="of the encoder's requests")
    parser.add_argument(
        "--seconds", type=float, default=60, help="the load is cut short, and fails, after this"
    )
    options = parser.parse_args()
    folder, requests = options.folder.resolve(), options.requests
    failed = []

    def check(name: str, passed: object, seen: object) -> None:
        print(f"{'ok' if passed else 'FAILED'}: {name}: {json.dumps(seen)}", flush=True)
        if not passed:
            failed.append(name)

    with tempfile.TemporaryDirectory() as work:
        model = make_model(options, Path(work))
        with serving(*serve_command(folder, *model.serve_arguments)) as server:
            limits = {"requests": requests, "seconds": options.seconds, "drop-every": DROP_EVERY}
            command = load_command(folder, model, server.port, **limits)
            report, samples, reloads = load_with_reloads(server, model.path, command, requests)
            is_whole = report["right"] + report["dropped"] == requests
            check("every request has its own right answer", is_whole, report)
            counted = server.answered() + server.metric("weir_requests_total", 'outcome="invalid"')
            check("the server counted as many", report["right"] <= counted <= requests, counted)
            check("reloads under load", reloads, reloads)
            for kind, limit in MAX_GROWTH_MIB.items():
                fifths = by_fifth(samples, kind, requests)
                seen = {
                    "mib_by_fifth": fifths,
                    "peak": max(one[kind] for one in samples),
                    "samples": len(samples),
                }
                if requests < MIN_REQUESTS_FOR_FLAT:
                    print(f"skipped: too few requests to tell whether {kind} memory is flat: {seen}")
                    continue
                # The first fifth warms up.
                check(f"{kind} memory is flat", fifths[-1] - max(fifths[1:3]) <= limit, seen)

            model.save(seed=2)
            stale = run_load(folder, model, server.port, requests=64)
            used = [device_use_after_reload(server, model.path) for _ in range(2)]
            check("a reload frees what the old model had", used[1] <= used[0], used)
            fresh = run_load(folder, model, server.port, requests=1024)
            seen = {"wrong_before": stale["wrong"], "right_after": fresh["right"]}
            check("a reload brings new weights", stale["wrong"] == 64 and fresh["right"] == 1024, seen)
            print("metrics:", json.dumps(server.metrics()))
            server.stop()
            print("ok: exit 0 after SIGTERM")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
