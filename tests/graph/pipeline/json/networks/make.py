"""Writes the two small ONNX files in this folder. It needs the package onnx."""

from pathlib import Path
from typing import Any

from onnx import TensorProto, checker, helper  # type: ignore[import-not-found, unused-ignore]

FLOAT, INT64, BOOL = TensorProto.FLOAT, TensorProto.INT64, TensorProto.BOOL
port = helper.make_tensor_value_info


def save(graph: Any) -> None:
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    checker.check_model(model)
    (Path(__file__).parent / f"{graph.name}.onnx").write_bytes(model.SerializeToString())


def pair() -> Any:
    """Awkward names, and outputs that are a scalar, empty and of bool."""
    shape = ["batch", "sequence"]
    nodes = [
        helper.make_node("Add", ["input.1", "/a/b"], ["sum"]),
        helper.make_node("Size", ["input.1"], ["count"]),
        helper.make_node("Slice", ["input.1", "zero", "zero", "one"], ["none"]),
        helper.make_node("Less", ["input.1", "/a/b"], ["less"]),
    ]
    inputs = [port("input.1", FLOAT, shape), port("/a/b", FLOAT, shape)]
    outputs = [
        port("sum", FLOAT, shape),
        port("count", INT64, []),
        port("none", FLOAT, ["batch", 0]),
        port("less", BOOL, shape),
    ]
    constants = [helper.make_tensor("zero", INT64, [1], [0]), helper.make_tensor("one", INT64, [1], [1])]
    return helper.make_graph(nodes, "pair", inputs, outputs, constants)


def tile() -> Any:
    """Adds 1. Like a vision transformer, it names a height and a width but takes only some of them."""
    nodes = [helper.make_node("Add", ["x", "ones"], ["y"])]
    inputs = [port("x", FLOAT, ["n", 1, "height", "width"])]
    outputs = [port("y", FLOAT, ["n", 1, 2, 2])]
    constants = [helper.make_tensor("ones", FLOAT, [2, 2], [1] * 4)]
    return helper.make_graph(nodes, "tile", inputs, outputs, constants)


save(pair())
save(tile())
