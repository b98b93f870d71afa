"""Runs ONNX's own node cases for every operator that the manual lists, and checks the manual's count."""

import argparse
import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy
import onnx
from bridge import TYPES, Array, Model, WeirError
from onnx.backend.test.loader import load_model_tests

MANUAL = Path(__file__).resolve().parents[4] / "docs" / "models.md"
MIN_OPSET = 11

# Cases pass these inputs as data. In real models they are constants or come from shapes, as weir requires.
SHAPE_INPUTS = {
    "ConstantOfShape": [0],
    "CumSum": [1],
    "Dropout": [2],
    "Expand": [1],
    "OneHot": [1],
    "Pad": [1, 3],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "TopK": [1],
    "Unsqueeze": [1],
}

# Each is a pattern for the names of cases that must fail, and the reason.
EXCLUSIONS = {
    "^test_training_|_training_mode$": "they train, and weir only infers",
    "^test_logsoftmax_small_log_probability_(float32|float64|float16_.*_expanded)": (
        "they expect log(1 + x) where 1 + x rounds to 1 in their type"
    ),
    "^test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True$": (
        "it counts places beyond the padding, which ONNX Runtime does not"
    ),
}


def listed_operators(manual: str) -> set[str]:
    table = manual.split("## Operators")[1].split("\n## ")[0]
    rows = [line.split("|")[2] for line in table.splitlines() if line.startswith("| ")]
    return {name for row in rows for name in re.findall(r"`(\w+)`", row)}


def has_our_types(model: Any) -> bool:
    ours = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in TYPES}
    ports = [*model.graph.input, *model.graph.output]
    return all(port.type.tensor_type.elem_type in ours for port in ports)


def as_array(value: Any) -> Array:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else numpy.asarray(value)


def with_constant_shapes(model: Any, inputs: list[Array]) -> tuple[Any, list[Array]]:
    """Also raises an opset below 11, which a case has if its operator has not changed since."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for opset in copy.opset_import:
        opset.version = max(opset.version, MIN_OPSET)
    constants: set[str] = set()
    for node in reversed(copy.graph.node):
        places = [1] if node.op_type.startswith("Reduce") else SHAPE_INPUTS.get(node.op_type, [])
        if constants.intersection(node.output) and node.op_type not in ("Shape", "Size"):
            constants.update(node.input)
        constants |= {name for place, name in enumerate(node.input) if place in places}
    kept = []
    for port, value in zip(copy.graph.input, inputs, strict=True):
        if port.name in constants:
            copy.graph.initializer.append(onnx.numpy_helper.from_array(value, port.name))
        else:
            kept.append(value)
    return copy, kept


def check_output(case: Any, found: Array, wanted: Array) -> None:
    if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
        raise AssertionError(f"expected {wanted.dtype} {wanted.shape}, found {found.dtype} {found.shape}")
    if wanted.dtype.kind in "biu":
        numpy.testing.assert_array_equal(found, wanted)
        return
    tolerance = case.rtol
    if wanted.dtype.name == "bfloat16":
        tolerance = 2**-6  # as in ONNX's own runner
    elif wanted.dtype.name == "float16" and "attention" in case.name:
        tolerance = 2**-8  # the reference rounds after each step, which leaves it a few units off
    numpy.testing.assert_allclose(found.astype("f8"), wanted.astype("f8"), rtol=tolerance, atol=case.atol)


def failure_of(case: Any, folder: Path, path: Path) -> str | None:
    try:
        for inputs, outputs in case.data_sets:
            proto, data = with_constant_shapes(case.model, [as_array(x) for x in inputs])
            onnx.save(proto, path)
            with Model(folder, path) as model:
                for found, wanted in zip(model.run(data), outputs, strict=True):
                    check_output(case, found, as_array(wanted))
    except (WeirError, AssertionError) as error:
        return " ".join(str(error).replace(f"{path}: ", "").split())[:300]
    return None


def relevant_cases(operators: set[str]) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    kinds = {case.name: {node.op_type for node in case.model.graph.node} for case in cases}
    relevant = [case for case in cases if kinds[case.name] <= operators and has_our_types(case.model)]
    if untested := operators.difference(*(kinds[case.name] for case in relevant)):
        raise AssertionError(f"ONNX has no case for {', '.join(sorted(untested))}")
    return relevant


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build folder or a bundle")
    folder = parser.parse_args().folder.resolve()
    manual = MANUAL.read_text()
    cases = relevant_cases(listed_operators(manual))

    excluded: Counter[str] = Counter()
    wrong = 0
    with tempfile.TemporaryDirectory(prefix="weir-cases-") as work:
        for case in cases:
            failure = failure_of(case, folder, Path(work) / "case.onnx")
            reason = next((why for names, why in EXCLUSIONS.items() if re.search(names, case.name)), None)
            if failure and reason:
                excluded[reason] += 1
            elif failure or reason:
                print(f"{case.name}: {failure or 'it is excluded, but passes'}")
                wrong += 1
    for reason, count in excluded.items():
        print(f"skipped {count}: {reason}")
    summary = f"{len(cases) - excluded.total() - wrong:,} of the {len(cases):,}"
    print(f"{summary} cases of onnx {onnx.__version__} pass")
    if summary not in " ".join(manual.split()):
        print(f"{MANUAL.name} gives another count")
        return 1
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
