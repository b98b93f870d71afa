#!/usr/bin/env python3
"""Ranks sentences by how close their meaning is to the first one's, with the published all-MiniLM-L6-v2.

Python downloads the model and splits the text into tokens, and `weir run` does the rest. It needs
`pip install huggingface_hub numpy tokenizers==1.0.0`.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # as in the model's training
SAMPLE = [
    "How do I reset my password?",
    "The train leaves at noon.",
    "I forgot my login details.",
    "Where can I change my email address?",
]


def tokenize(path: str, sentences: list[str]) -> dict[str, Any]:
    tokenizer = Tokenizer.from_file(path)
    tokenizer.truncation = tokenizer.padding = None
    compiled = tokenizer.compile()
    rows = [list(compiled.encode(sentence, add_special_tokens=True).ids) for sentence in sentences]
    longest = max(map(len, rows))
    if longest > MAX_TOKENS:
        sys.exit(f"a sentence has {longest} tokens, and the model takes {MAX_TOKENS}")
    ids = numpy.array([row + [0] * (longest - len(row)) for row in rows])
    mask = numpy.array([[1] * len(row) + [0] * (longest - len(row)) for row in rows])
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}


def embed(weir: str, model: str, inputs: dict[str, Any]) -> Any:
    """For each sentence, the mean of its tokens' vectors, scaled to a length of 1."""
    with tempfile.TemporaryDirectory() as work:
        result = Path(work) / "result.npy"
        command = [weir, "run", model, "--out", f"last_hidden_state={result}"]
        for name, values in inputs.items():
            numpy.save(Path(work) / f"{name}.npy", values)
            command += ["--in", f"{name}={work}/{name}.npy"]
        if status := subprocess.run(command, check=False).returncode:
            sys.exit(status)
        sums = (numpy.load(result) * inputs["attention_mask"][..., None]).sum(axis=1)
    return sums / numpy.linalg.norm(sums, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=SAMPLE, help="two or more")
    parser.add_argument("--weir", default="weir", help="the program's path")
    arguments = parser.parse_args()
    if len(arguments.sentences) < 2:
        parser.error("give two sentences or more")
    try:
        model, tokens = (hf_hub_download(REPOSITORY, name) for name in ("onnx/model.onnx", "tokenizer.json"))
    except OSError as error:
        sys.exit(f"cannot download {REPOSITORY}: {error}")

    vectors = embed(arguments.weir, model, tokenize(tokens, arguments.sentences))
    print(arguments.sentences[0])
    for cosine, sentence in sorted(
        zip(vectors[1:] @ vectors[0], arguments.sentences[1:], strict=True), reverse=True
    ):
        print(f"{cosine:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
