"""Exports real architectures with both of PyTorch's exporters, and compares weir with ONNX Runtime.

It needs torch, torchvision, transformers, onnx, onnxscript and onnxruntime.
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

import architectures
import numpy
import onnxruntime
import torch
from bridge import Array, Model, WeirError

# Of the norm of the difference, over that of ONNX Runtime's result in f32.
TOLERANCES = {"f32": 1e-4, "f16": 1e-2, "bf16": 8e-2}


def relative_error(found: Array, wanted: Array) -> float:
    if found.shape != wanted.shape:
        return float("inf")
    return float(numpy.linalg.norm(found.astype("f8") - wanted) / numpy.linalg.norm(wanted))


def reference_runs(name: str, path: Path) -> list[tuple[list[Array], Array]]:
    session = onnxruntime.InferenceSession(path)
    architecture = architectures.ARCHITECTURES[name]
    torch.manual_seed(1)
    runs = []
    for sizes in architecture.sizes:
        inputs = {key: x.numpy() for key, x in architecture.make_inputs(sizes).items()}
        feeds = {port.name: inputs[port.name] for port in session.get_inputs()}
        runs.append((list(feeds.values()), session.run(None, feeds)[0]))
    return runs


def compare(folder: Path, name: str, path: Path, precisions: list[str]) -> bool:
    runs = reference_runs(name, path)
    is_right = True
    for precision in precisions:
        errors, kernels = [], []
        try:
            with Model(folder, path, precision) as model:
                for number, (inputs, wanted) in enumerate(runs):
                    errors.append(relative_error(model.run(inputs, frozen=number == 0)[0], wanted))
                    kernels.append(model.kernels)
        except WeirError as error:
            print(f"{path.stem} {precision}: FAILED: {error}", flush=True)
            return False
        is_close = all(error < TOLERANCES[precision] for error in errors)
        figures = ", ".join(f"{error:.1e}" for error in errors)
        print(f"{path.stem} {precision}: {kernels} kernels, errors {figures}{'' if is_close else ' FAILED'}")
        sys.stdout.flush()
        is_right &= is_close
    return is_right


def compare_exports(arguments: argparse.Namespace, name: str, exports: Path) -> bool:
    is_right = True
    for exporter in architectures.ARCHITECTURES[name].exporters:
        path = exports / f"{name}-{exporter}.onnx"
        try:
            if not path.exists():
                architectures.export(name, architectures.build(name, arguments.published), exporter, path)
            is_right &= compare(arguments.folder.resolve(), name, path, arguments.precisions.split(","))
        except Exception:  # noqa: BLE001 - the other models are still worth having
            print(f"{path.stem}: FAILED outside weir:\n{traceback.format_exc(limit=-1)[-600:]}")
            is_right = False
    return is_right


def main() -> int:
    known = list(architectures.ARCHITECTURES)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build folder or a bundle")
    parser.add_argument("names", nargs="*", default=known, help=f"of {', '.join(known)}; by default all")
    parser.add_argument("--published", action="store_true", help="download real weights where there are any")
    parser.add_argument("--exports", type=Path, help="keep the ONNX files here, and use those that are there")
    parser.add_argument("--precisions", default="f32,f16", help="by default f32,f16")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no architecture {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory(prefix="weir-exports-") as work:
        results = [
            compare_exports(arguments, name, arguments.exports or Path(work)) for name in arguments.names
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
