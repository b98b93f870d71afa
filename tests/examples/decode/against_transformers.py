#!/usr/bin/env python3
"""For a Qwen3 model that transformers makes and saves, decode's logits are its own within bf16's error.

That error is measured: it is how far transformers in bf16 is from transformers in f32, with the same weights.
This also times transformers' greedy decoding at Qwen3-4B's shape. With no GPU, all of it is small.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
import torch
from transformers import Qwen3Config, Qwen3ForCausalLM

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda:0" if ON_GPU else "cpu"
SHAPE = {
    "num_hidden_layers": 36 if ON_GPU else 2,
    "hidden_size": 2560 if ON_GPU else 128,
    "num_attention_heads": 32 if ON_GPU else 4,
    "num_key_value_heads": 8 if ON_GPU else 2,
    "head_dim": 128,
    "intermediate_size": 9728 if ON_GPU else 256,
    "vocab_size": 151936 if ON_GPU else 1000,
}
CUT_DOWN = {"num_hidden_layers": 4, "vocab_size": 16001} if ON_GPU else {}
CONTEXTS = (128, 2048) if ON_GPU else (16, 80)
STEPS = 64
TIMED_TOKENS = 16
# Our error over that of transformers in bf16: in all, and in the worst row.
MAX_RATIO = 1.25


def new_model(shape: dict[str, int]) -> Any:
    config = Qwen3Config(
        **shape,
        tie_word_embeddings=True,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
        max_position_embeddings=40960,
    )
    # Only the weights follow the default type: the rotary frequencies stay f32, as they do on loading.
    torch.set_default_dtype(torch.bfloat16)
    with torch.device(DEVICE):
        model = Qwen3ForCausalLM(config)
    torch.set_default_dtype(torch.float32)
    return model.eval()


def decode(folder: Path, work: Path, prompt: list[int]) -> tuple[list[int], torch.Tensor]:
    """The tokens that follow the prompt, and the logits of each."""
    path = work / f"logits-{len(prompt)}.npy"
    command = [str(folder / "bin" / "decode"), str(work), "--device", DEVICE, "--logits", str(path)]
    command += ["--prompt", " ".join(map(str, prompt)), "--max-tokens", str(STEPS), "--ignore-end"]
    command += ["--temperature", "100"]  # or else an untrained model repeats one token
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    return [int(word) for word in output.split()], torch.from_numpy(numpy.load(path)).to(DEVICE)


def their_logits(model: Any, tokens: list[int]) -> torch.Tensor:
    return model(torch.tensor([tokens], device=DEVICE), use_cache=False).logits[0, -STEPS:].float()


def judge(context: int, tokens: list[int], ours: torch.Tensor, bf16: torch.Tensor, f32: torch.Tensor) -> bool:
    our_error, their_error = ((logits - f32).norm(dim=1) / f32.norm(dim=1) for logits in (ours, bf16))
    holds = all(of(our_error) <= MAX_RATIO * of(their_error) for of in (torch.mean, torch.max))
    agreed = [int((logits.argmax(dim=1) == f32.argmax(dim=1)).sum()) for logits in (ours, bf16)]
    print(
        f"{'ok    ' if holds else 'FAILED'} {STEPS} steps from a context of {context}: relative error against "
        f"f32 is {our_error.mean():.2e} (worst row {our_error.max():.2e}, step {our_error.argmax()}); in bf16, "
        f"transformers' is {their_error.mean():.2e} ({their_error.max():.2e}). f32's best token is ours "
        f"{agreed[0]} times and theirs {agreed[1]}. {len(set(tokens))} distinct tokens",
        flush=True,
    )
    return holds


def compare(folder: Path, work: Path) -> bool:
    model = new_model(SHAPE | CUT_DOWN)
    for name, weight in model.named_parameters():
        if "norm" in name:  # they start as ones, which would hide a norm that is skipped or swapped
            weight.add_(0.25 * torch.randn_like(weight))
    model.save_pretrained(work)
    prompts = [torch.randint(model.config.vocab_size, (length,)).tolist() for length in (1, CONTEXTS[-1])]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda prompt: decode(folder, work, prompt), prompts))
    inputs = [prompt + tokens[:-1] for prompt, (tokens, _) in zip(prompts, runs, strict=True)]
    bf16 = [their_logits(model, tokens) for tokens in inputs]
    model.float()
    verdicts = [
        judge(len(prompts[i]), *runs[i], bf16[i], their_logits(model, inputs[i])) for i in range(len(runs))
    ]
    return all(verdicts)


class Stopwatch:
    """A streamer for generate(), which hands it each token on the host."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, _tokens: object) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def time_transformers() -> None:
    model = new_model(SHAPE)
    for context in CONTEXTS:
        watch = Stopwatch()
        prompt = torch.randint(model.config.vocab_size, (1, context), device=DEVICE)
        model.generate(prompt, max_new_tokens=TIMED_TOKENS + 1, do_sample=False, streamer=watch)
        gap = statistics.median(numpy.diff(watch.times[1:]))  # the first is the prompt's
        print(
            f"transformers on {DEVICE} at a context of {context}: {1 / gap:.1f} tokens a second", flush=True
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build folder or a bundle, which has bin/decode")
    folder = parser.parse_args().folder.resolve()
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    # cuDNN's attention makes a plan for each new length, which would be most of transformers' time.
    torch.backends.cuda.enable_cudnn_sdp(False)
    with tempfile.TemporaryDirectory(prefix="weir-decode-") as work:
        holds = compare(folder, Path(work))
    time_transformers()
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
