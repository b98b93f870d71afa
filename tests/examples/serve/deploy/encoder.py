"""Text encoders for weir-load --recorded: requests of random lengths, some with a bad id, and their answers."""

import json
import os
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import require
from onnx import TensorProto, helper, numpy_helper

RECORDS = 4099  # many more than are ever in flight
MIN_DISTANCE = 0.03  # between two answers, relative; weir-load allows 0.01
BAD_ID = 1 << 20


def record(ids: Any, answer: Any) -> bytes:
    """One row of ids with a mask of ones. With no answer, it must get 400."""
    tensor = {"datatype": "INT64", "shape": [1, ids.size], "parameters": {"binary_data_size": ids.nbytes}}
    inputs = [{"name": name, **tensor} for name in ("input_ids", "attention_mask")]
    text = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}}, separators=(",", ":"))
    shape = [] if answer is None else [1, *answer.shape]
    header = [len(text), 2 * ids.nbytes, 400 if answer is None else 200, len(shape), *(shape + [0] * 4)[:4]]
    wanted = b"" if answer is None else answer.astype(np.float32).tobytes()
    return b"".join(
        [struct.pack("<8I", *header), text.encode(), ids.tobytes(), np.ones_like(ids).tobytes(), wanted]
    )


def require_distinct(answers: list[Any]) -> None:
    by_shape = defaultdict(list)
    for answer in answers:
        by_shape[answer.shape].append(answer.ravel() / np.linalg.norm(answer))
    for group in map(np.array, by_shape.values()):
        closest = np.max(group @ group.T - 2 * np.eye(len(group)))
        require(2 - 2 * closest > MIN_DISTANCE**2, "two answers are too alike to tell apart")


def write_pool(
    path: Path, answer: Callable[[Any], Any], lengths: range, vocabulary: int, bad_every: int
) -> None:
    """`answer` takes rows of one length, and gets no padding. `bad_every` may be 0."""
    random = np.random.default_rng(0)
    chosen = random.choice(lengths, RECORDS)
    rows: dict[int, Any] = {}
    answers: dict[int, Any] = {}
    for length in np.unique(chosen):
        places = np.flatnonzero(chosen == length)
        ids = random.integers(vocabulary, size=(len(places), length))
        rows.update(zip(places, ids, strict=True))
        answers.update(zip(places, answer(ids), strict=True))
    require_distinct(list(answers.values()))
    for place in range(bad_every // 2, RECORDS, bad_every) if bad_every else []:
        rows[place][random.integers(chosen[place])] = BAD_ID
        answers[place] = None
    path.write_bytes(b"".join(record(rows[place], answers[place]) for place in range(RECORDS)))


@dataclass(frozen=True)
class Encoder:
    """One layer of attention under a mask, with a vector for each token."""

    folder: Path
    width: int
    max_length: int
    bad_every: int = 0

    VOCABULARY = 1000

    @property
    def path(self) -> Path:
        return self.folder / "encoder.onnx"

    @property
    def pool(self) -> Path:
        return self.folder / "encoder.pool"

    @property
    def serve_arguments(self) -> list[object]:
        return [self.path, "--pad", "sequence"]

    @property
    def load_arguments(self) -> list[object]:
        return [self.pool, "--recorded", "--model", "encoder"]

    def weights(self, seed: int) -> dict[str, Any]:
        random = np.random.default_rng(seed)
        rows = {"tokens": self.VOCABULARY, "places": self.max_length}
        tables = {name: random.normal(0, 1, (count, self.width)) for name, count in rows.items()}
        matrices = {name: random.normal(0, 1 / self.width, (self.width,) * 2) for name in ("wq", "wk")}
        matrices["wv"] = random.normal(0, self.width**-0.5, (self.width,) * 2)
        return {name: values.astype(np.float32) for name, values in (tables | matrices).items()}

    def answer(self, ids: Any, seed: int = 1) -> Any:
        """In double precision."""
        w = {name: values.astype(np.float64) for name, values in self.weights(seed).items()}
        x = w["tokens"][ids] + w["places"][: ids.shape[1]]
        scores = np.exp(x @ w["wq"] @ (x @ w["wk"]).swapaxes(1, 2))
        return x + scores / scores.sum(2, keepdims=True) @ (x @ w["wv"])

    def graph(self, seed: int, has_mask: bool) -> Any:
        node = helper.make_node
        numbers = {
            "zero": np.array([0]),
            "one": np.array([1]),
            "hidden": np.float32(-1e9),
            "seen": np.float32(0),
        }
        nodes = [
            node("Shape", ["input_ids"], ["length"], start=1),
            node("Slice", ["places", "zero", "length", "zero"], ["own_places"]),
            node("Gather", ["tokens", "input_ids"], ["embedded"], "embedding"),
            node("Add", ["embedded", "own_places"], ["x"]),
            *(node("MatMul", ["x", f"w{name}"], [name]) for name in "qkv"),
            node("Transpose", ["k"], ["keys"], perm=[0, 2, 1]),
            node("MatMul", ["q", "keys"], ["scores"]),
            node("Unsqueeze", ["attention_mask", "one"], ["mask"]),
            node("Equal", ["mask", "zero"], ["is_hidden"]),
            node("Where", ["is_hidden", "hidden", "seen"], ["bias"]),
            node("Add", ["scores", "bias" if has_mask else "seen"], ["masked"]),
            node("Softmax", ["masked"], ["attention"]),
            node("MatMul", ["attention", "v"], ["mixed"]),
            node("Add", ["x", "mixed"], ["y"]),
        ]
        declare, axes = helper.make_tensor_value_info, ["batch", "sequence"]
        return helper.make_graph(
            nodes,
            "encoder",
            [declare(name, TensorProto.INT64, axes) for name in ("input_ids", "attention_mask")],
            [declare("y", TensorProto.FLOAT, ["any", "other", self.width])],
            [
                numpy_helper.from_array(np.array(x), name)
                for name, x in (self.weights(seed) | numbers).items()
            ],
        )

    def save_model(self, seed: int = 1, has_mask: bool = True) -> "Encoder":
        model = helper.make_model(self.graph(seed, has_mask), opset_imports=[helper.make_opsetid("", 20)])
        onnx.save(model, self.folder / "new")
        os.replace(self.folder / "new", self.path)
        return self

    def save(self, seed: int = 1) -> "Encoder":
        lengths = range(4, self.max_length + 1)
        write_pool(self.pool, lambda ids: self.answer(ids, seed), lengths, self.VOCABULARY, self.bad_every)
        return self.save_model(seed)
