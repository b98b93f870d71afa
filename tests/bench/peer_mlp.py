"""The `mlp` row: three 1024x1024 layers at batch 1, host to host, against a PyTorch CUDA graph.

It also checks that `weir run` gives PyTorch's outputs, for that model and for one with every nn kernel.
"""

import copy
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import torch
from safetensors.torch import save_file

WIDTH = 1024
MAX_ROWS = 256
MUST_REACH = 0.70
# Of the largest output. Sums in f32 stay well within it, and products in TF32 do not.
TOLERANCE = 2e-5

Json = dict[str, Any]


def step(kernel: str, **args: object) -> Json:
    return {"kernel": f"nn.{kernel}", "args": args}


def linear_step(model: torch.nn.Module, name: str, x: str, y: str) -> Json:
    layer = model.get_submodule(name)
    bias = {} if layer.bias is None else {"bias": f"b_{name}"}
    return step(
        "linear", m="batch", n=layer.out_features, k=layer.in_features, x=x, w=f"w_{name}", y=y, **bias
    )


def save_pipeline(
    work: Path, name: str, model: torch.nn.Module, widths: dict[str, int], steps: list[Json]
) -> Path:
    """Widths other than x and y are temps. A layer's weights are w_LAYER and b_LAYER."""
    save_file(model.state_dict(), work / f"{name}.safetensors")
    weights = {}
    for tensor in model.state_dict():
        layer, kind = tensor.split(".")
        weights[f"{kind[0]}_{layer}"] = {"path": f"{name}.safetensors", "tensor": tensor}
    tensors = {key: {"dtype": "f32", "shape": ["batch", width]} for key, width in widths.items()}
    pipeline = {
        "weir": 1,
        "name": name,
        "batch": {"max": MAX_ROWS},
        "inputs": {"x": tensors.pop("x")},
        "outputs": {"y": tensors.pop("y")},
        "weights": weights,
        "temps": tensors,
        "steps": steps,
    }
    path = work / f"{name}.json"
    path.write_text(json.dumps(pipeline, indent=2))
    return path


def save_model(work: Path) -> tuple[torch.nn.Module, Path]:
    """The row's model, on the CPU, and its pipeline file."""
    torch.manual_seed(1)
    first, second, third = (torch.nn.Linear(WIDTH, WIDTH) for _ in range(3))
    model = torch.nn.Sequential(
        first, torch.nn.ReLU(inplace=True), second, torch.nn.ReLU(inplace=True), third
    )
    steps = [
        linear_step(model, "0", "x", "h1"),
        step("relu", n=f"batch * {WIDTH}", x="h1"),
        linear_step(model, "2", "h1", "h2"),
        step("relu", n=f"batch * {WIDTH}", x="h2"),
        linear_step(model, "4", "h2", "y"),
    ]
    widths = dict.fromkeys(["x", "h1", "h2", "y"], WIDTH)
    return model.eval().requires_grad_(False), save_pipeline(work, "mlp", model, widths, steps)


def every_kernel(layers: Any, x: torch.Tensor) -> torch.Tensor:
    mixed = torch.nn.functional.gelu(layers.left(x)) + layers.right(x).sigmoid()
    return layers.head(layers.hidden(layers.norm(mixed).relu()).tanh()).softmax(dim=1)


def save_every_kernel(work: Path) -> tuple[torch.nn.Module, Path]:
    torch.manual_seed(2)
    norm = torch.nn.LayerNorm(300)
    for parameter in norm.parameters():
        torch.nn.init.normal_(parameter)
    layers = torch.nn.ModuleDict(
        {
            "left": torch.nn.Linear(77, 300),
            "right": torch.nn.Linear(77, 300, bias=False),
            "norm": norm,
            "hidden": torch.nn.Linear(300, 21),
            "head": torch.nn.Linear(21, 45),
        }
    )
    steps = [
        linear_step(layers, "left", "x", "a"),
        step("gelu", n="batch * 300", x="a"),
        linear_step(layers, "right", "x", "b"),
        step("sigmoid", n="batch * 300", x="b"),
        step("add", n="batch * 300", a="a", b="b", y="mixed"),
        step("layer_norm", m="batch", n=300, eps=norm.eps, w="w_norm", bias="b_norm", x="mixed"),
        step("relu", n="batch * 300", x="mixed"),
        linear_step(layers, "hidden", "mixed", "h"),
        step("tanh", n="batch * 21", x="h"),
        linear_step(layers, "head", "h", "y"),
        step("softmax", m="batch", n=45, x="y"),
    ]
    widths = {"x": 77, "a": 300, "b": 300, "mixed": 300, "h": 21, "y": 45}
    return layers.requires_grad_(False), save_pipeline(work, "every_kernel", layers, widths, steps)


def weir(folder: Path, *arguments: object) -> str:
    command = [str(part) for part in (folder / "bin" / "weir", *arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout


def checked_error(what: str, got: torch.Tensor, wanted: torch.Tensor) -> float:
    if got.shape != wanted.shape or not torch.equal(got.isnan(), wanted.isnan()):
        raise RuntimeError(f"{what}: the shape or the NaNs are not PyTorch's:\n{got}\n{wanted}")
    error = float((got - wanted).nan_to_num().abs().max() / wanted.nan_to_num().abs().max())
    if error > TOLERANCE:
        raise RuntimeError(f"{what}: {error:.3g} of the largest output away from PyTorch's")
    return error


def check_outputs(folder: Path, work: Path, model: torch.nn.Module, path: Path) -> float:
    """Returns the largest error. An input of over MAX_ROWS runs at two batch sizes."""
    layers, other_path = save_every_kernel(work)
    inputs = [torch.randn(rows, WIDTH) for rows in (1, 7, 60, MAX_ROWS + 19)]
    other_inputs = [torch.randn(rows, 77) for rows in (1, MAX_ROWS + 3)]
    inputs[-1][5, 9] = other_inputs[-1][5, 9] = torch.nan
    cases = [(path, x, model(x)) for x in inputs] + [
        (other_path, x, every_kernel(layers, x)) for x in other_inputs
    ]

    def check(file: Path, x: torch.Tensor, wanted: torch.Tensor) -> float:
        name = f"{file.stem}-{len(x)}"
        x_path, y_path = work / f"{name}-x.npy", work / f"{name}-y.npy"
        numpy.save(x_path, x.numpy())
        weir(folder, "run", file, "--in", f"x={x_path}", "--out", f"y={y_path}")
        return checked_error(name, torch.from_numpy(numpy.load(y_path)), wanted)

    # Most of each run goes in opening the device.
    with ThreadPoolExecutor(len(cases)) as pool:
        return max(pool.map(lambda case: check(*case), cases))


class GraphRequest:
    """One graph launch, with both copies inside it, and one synchronize."""

    def __init__(self, model: torch.nn.Module, x: torch.Tensor, y: torch.Tensor) -> None:
        self.model = copy.deepcopy(model).cuda()
        self.x = torch.empty_like(x, device="cuda")
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        capturing = torch.cuda.Stream()

        def work() -> None:
            y.copy_(self.model(self.x.copy_(x, non_blocking=True)), non_blocking=True)

        torch.cuda.synchronize()
        with torch.cuda.stream(capturing):
            for _ in range(3):
                work()
        with torch.cuda.graph(self.graph, stream=capturing):
            work()

    def __call__(self) -> None:
        self.graph.replay()
        self.stream.synchronize()


def time_baseline(model: torch.nn.Module) -> list[float]:
    """Sorted microseconds, without writing the input or reading the output. With no GPU, it is eager."""
    on_gpu = torch.cuda.is_available()
    x, y = (torch.zeros(1, WIDTH, pin_memory=on_gpu) for _ in range(2))
    request = GraphRequest(model, x, y) if on_gpu else lambda: y.copy_(model(x))
    inputs, x_array, y_array = torch.randn(16, 1, WIDTH).numpy(), x.numpy(), y.numpy()
    output = numpy.empty_like(y_array)
    times = []
    for turn in range(6000 if on_gpu else 24):
        x_array[:] = inputs[turn % len(inputs)]
        start = time.perf_counter_ns()
        request()
        times.append((time.perf_counter_ns() - start) / 1000)
        output[:] = y_array
    checked_error("the baseline", torch.from_numpy(output), model(x))
    return sorted(times[len(times) // 6 :])


def run(folder: Path, work: Path) -> dict[str, object]:
    model, path = save_model(work)
    report = json.loads(weir(folder, "bench", path, "--batch", 1, "--json"))
    rows = {row["name"]: row for row in report["rows"]}
    times = time_baseline(model)
    replay, baseline = rows["replay"]["p50"], times[len(times) // 2]
    print(f"mlp: weir {replay:.1f} us, PyTorch {baseline:.1f} us; checking outputs", file=sys.stderr)
    return {
        "name": "mlp",
        "unit": "us",
        "weir": replay,
        "baseline": baseline,
        "ratio": replay / baseline,
        "weir_p99": rows["replay"]["p99"],
        "baseline_p99": times[len(times) * 99 // 100],
        "must_reach": MUST_REACH,
        "met": replay / baseline <= MUST_REACH,
        "details": {
            "weir_eager": rows["eager"]["p50"],
            "largest_error": check_outputs(folder, work, model, path),
        },
    }
