"""The `cold_start` row: a new process to MiniLM's first answer, in f16, with the driver's JIT cache off."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy
import torch
from model_peers import TOKENS, Json, architectures, checked_error

MUST_REACH = 0.30
ROUNDS = 3

BASELINE = """
import numpy, torch, transformers
model = transformers.BertModel.from_pretrained("minilm", add_pooling_layer=False, dtype=torch.float16).cuda()
names = "input_ids", "attention_mask", "token_type_ids"
with torch.inference_mode():
    y = model(**{name: torch.from_numpy(numpy.load(f"{name}.npy")).cuda() for name in names})[0]
numpy.save("y.npy", y.cpu().numpy())
"""


def time_process(command: list[str], work: Path, wanted: torch.Tensor) -> float:
    """In milliseconds, to the end of the process."""
    (work / "y.npy").unlink(missing_ok=True)
    start = time.perf_counter()
    ended = subprocess.run(
        command, cwd=work, env=os.environ | {"CUDA_CACHE_DISABLE": "1"}, capture_output=True, check=False
    )
    elapsed = (time.perf_counter() - start) * 1000
    if ended.returncode:
        raise RuntimeError(ended.stderr.decode())
    checked_error(command[0], torch.from_numpy(numpy.load(work / "y.npy")), wanted)
    return elapsed


def run(folder: Path, work: Path) -> Json:
    if not torch.cuda.is_available():
        raise RuntimeError("this row needs a GPU")
    model = architectures.build("minilm", published=False).requires_grad_(False).half().float()
    inputs = architectures.ARCHITECTURES["minilm"].make_inputs({"batch": 1, "sequence": TOKENS})
    wanted = model(*inputs.values())
    model.half().model.save_pretrained(work / "minilm")
    architectures.export("minilm", model, "dynamo", work / "minilm.onnx")
    ours = [str(folder / "bin" / "weir"), "run", "minilm.onnx", "--out", "y=y.npy"]
    for name, x in inputs.items():
        numpy.save(work / f"{name}.npy", x.numpy())
        ours += ["--in", f"{name}={name}.npy"]

    commands = ours, [sys.executable, "-c", BASELINE]
    rounds = [[time_process(command, work, wanted) for command in commands] for _ in range(ROUNDS)]
    own, baseline = (statistics.median(side) for side in zip(*rounds, strict=True))
    ratio = own / baseline
    figures = {"weir": own, "baseline": baseline, "ratio": ratio}
    return {
        "name": "cold_start",
        "unit": "ms",
        **figures,
        "must_reach": MUST_REACH,
        "met": ratio <= MUST_REACH,
    }
