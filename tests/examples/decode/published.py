#!/usr/bin/env python3
"""The greedy tokens of a published chat model are those of transformers, computing in f32."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a build folder or a bundle, which has bin/decode")
    parser.add_argument("model", type=Path, help="such as a download of HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt", default="Explain why the sky is blue.")
    parser.add_argument("--max-tokens", type=int, default=30)
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    chat = [{"role": "system", "content": "Be helpful."}, {"role": "user", "content": arguments.prompt}]
    text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
    prompt = tokenizer.encode(text, add_special_tokens=False)
    result = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32).generate(
        torch.tensor([prompt]),
        max_new_tokens=arguments.max_tokens,
        do_sample=False,
        repetition_penalty=1.0,
        output_logits=True,
        return_dict_in_generate=True,
    )
    wanted, wanted_logits = result.sequences[0, len(prompt) :].tolist(), torch.cat(result.logits)

    with tempfile.TemporaryDirectory() as work:
        path = Path(work) / "logits.npy"
        command = [arguments.folder / "bin" / "decode", arguments.model, "--logits", path, "--json"]
        command += ["--prompt", " ".join(map(str, prompt)), "--max-tokens", str(arguments.max_tokens)]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        got, logits = [int(word) for word in output.split()], torch.from_numpy(numpy.load(path))

    print(f"{len(prompt)} tokens of prompt")
    for name, tokens in (("transformers", wanted), ("decode", got)):
        print(f"{name}: {len(tokens)} tokens, {tokenizer.decode(tokens)!r}")
    if got != wanted:
        print(f"FAILED: the tokens differ\n{wanted}\n{got}")
        return 1
    best = wanted_logits.topk(2).values
    print(
        f"ok: the same tokens; logits are at most {(logits - wanted_logits).abs().max():.3g} apart, "
        f"and the closest choice was won by {(best[:, 0] - best[:, 1]).min():.3g}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
