#!/usr/bin/env python3
"""Runs the benchmark rows whose baseline needs PyTorch, and prints the same JSON as weir-bench.

A row is a module peer_ROW.py beside this file, with a function run(folder, work) that returns it. The model rows
are all in model_peers.py.
"""

import argparse
import importlib
import json
import os
import sys
import tempfile
import traceback
from pathlib import Path

MODEL_ROWS = [f"{name}_{batch}" for batch in (1, 32) for name in ("minilm", "bert", "resnet50", "vit")]


def main() -> int:
    known = sorted(path.stem.removeprefix("peer_") for path in Path(__file__).parent.glob("peer_*.py"))
    known += MODEL_ROWS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build folder or a bundle, which has bin/weir")
    parser.add_argument("rows", nargs="*", default=known, help=f"of {', '.join(known)}; by default all")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if not (folder / "bin" / "weir").is_file():
        parser.error(f"{folder} has no bin/weir")
    for name in arguments.rows:
        if name not in known:
            parser.error(f"there is no row {name}; there are {', '.join(known)}")

    try:
        torch = importlib.import_module("torch")
    except ImportError as error:
        print(f"peers.py needs PyTorch, NumPy and safetensors: {error}", file=sys.stderr)
        return 1
    # Both sides get one device, and weir cannot fall back to the CPU while PyTorch has a GPU.
    device = os.environ["WEIR_DEVICE"] = "cuda:0" if torch.cuda.is_available() else "cpu"

    rows = []
    models = [name for name in arguments.rows if name in MODEL_ROWS]
    for name in [name for name in arguments.rows if name not in models] + ["models"] * bool(models):
        with tempfile.TemporaryDirectory(prefix=f"weir-{name}-") as work:
            try:
                if name == "models":
                    rows += importlib.import_module("model_peers").run(models, folder, Path(work))
                else:
                    rows.append(importlib.import_module(f"peer_{name}").run(folder, Path(work)))
            except Exception:  # noqa: BLE001 - the other rows are still worth having
                print(f"the row {name} failed:\n{traceback.format_exc()}", file=sys.stderr)
    print(json.dumps({"device": device, "small": device == "cpu", "rows": rows}, indent=2))
    return 0 if len(rows) == len(arguments.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
