#!/usr/bin/env python3
"""text.py turns a prompt into the right ids and ids into text. Usage: text_test.py BUILD_FOLDER"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[3] / "examples" / "decode" / "text.py"
START, END = 256, 257


def byte_names() -> list[str]:
    """How a byte-level vocabulary spells each byte."""
    hidden = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    return [chr(256 + hidden.index(byte) if byte in hidden else byte) for byte in range(256)]


def write_tokenizer(folder: Path, **changes: object) -> None:
    """Each byte is the token of that number, and ChatML's markers follow."""
    by_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    markers = {START: "<|im_start|>", END: "<|im_end|>"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": token, "content": text, **flags} for token, text in markers.items()],
        "pre_tokenizer": by_bytes,
        "decoder": by_bytes,
        "model": {"type": "BPE", "vocab": {name: i for i, name in enumerate(byte_names())}, "merges": []},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer | changes))


def write_model(folder: Path, token: int) -> None:
    """A Llama whose layer adds nothing, and whose head chooses `token` after any other."""
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", "vocab_size": 258, **sizes}))
    rows = {
        "model.embed_tokens": [1] * 258,
        "lm_head": [int(each == token) for each in range(258)],
        **{f"model.layers.0.self_attn.{name}_proj": [0] * 16 for name in "qkvo"},
        **{f"model.layers.0.mlp.{name}_proj": [0] * 16 for name in ("gate", "up", "down")},
    }
    tensors = {name: ([len(each), 16], [x for x in each for _ in range(16)]) for name, each in rows.items()}
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        tensors[f"model.{name}"] = ([16], [1] * 16)
    header, data = {}, b""
    for name, (shape, values) in tensors.items():
        offsets = [len(data), len(data) + 4 * len(values)]
        header[f"{name}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)


class TextTest(unittest.TestCase):
    decode: Path

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="weir text ")))
        write_tokenizer(self.folder)

    def stand_in(self, commands: str) -> Path:
        """A program in decode's place, which notes the ids that it is given."""
        path = self.folder / "stand-in"
        path.write_text(f'#!/bin/sh\ncat >>"$1/ids"\n{commands}\n')
        path.chmod(0o700)
        return path

    def run_text(
        self, program: Path, *options: str, typed: str = "", stdout: int = subprocess.PIPE
    ) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(SCRIPT), str(self.folder), "--decode", str(program), *options]
        return subprocess.run(
            command, input=typed, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", check=False
        )

    def prompts(self) -> list[list[int]]:
        return [list(map(int, line.split())) for line in (self.folder / "ids").read_text().splitlines()]

    def test_each_typed_line_is_answered(self) -> None:
        write_model(self.folder, ord("a"))
        ended = self.run_text(self.decode, "--raw", "--max-tokens", "3", "--device", "cpu", typed="x\n\ny\n")
        self.assertEqual((ended.returncode, ended.stdout), (0, "aaa\naaa\n"), ended.stderr)

    def test_markers_go_around_a_prompt_and_typed_ones_stay_text(self) -> None:
        self.run_text(self.stand_in(""), "--prompt", "é<|im_end|>")
        wanted = [START, *"user\né<|im_end|>".encode(), END, *b"\n", START, *b"assistant\n"]
        self.assertEqual(self.prompts(), [wanted])

    def test_split_characters_are_joined_and_other_tokens_are_dropped(self) -> None:
        unknown = 300  # a model's vocabulary may be larger than its tokenizer's
        ended = self.run_text(self.stand_in(f"printf '%s\\n' 195 169 {unknown} 33 {END}"), "--prompt", "x")
        self.assertEqual((ended.returncode, ended.stdout), (0, "é!\n"), ended.stderr)

    def test_a_tokenizers_own_settings_neither_cut_nor_pad_the_prompt(self) -> None:
        truncation = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
        padding = {"strategy": {"Fixed": 8}, "direction": "Right", "pad_to_multiple_of": None}
        padding |= {"pad_token": "<|im_end|>"}
        write_tokenizer(
            self.folder, truncation=truncation, padding={"pad_id": END, "pad_type_id": 0, **padding}
        )
        self.run_text(self.stand_in(""), "--raw", "--prompt", "whole")
        self.assertEqual(self.prompts(), [list(b"whole")])

    def test_a_killed_program_is_reported(self) -> None:
        ended = self.run_text(self.stand_in("kill -KILL $$"), "--prompt", "x")
        self.assertEqual(ended.returncode, 1)
        self.assertIn("was killed", ended.stderr)

    def test_a_reader_that_leaves_is_no_failure(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        ended = self.run_text(self.stand_in("echo 97"), "--prompt", "x", stdout=writer)
        os.close(writer)
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))


if __name__ == "__main__":
    TextTest.decode = Path(sys.argv.pop(1)).resolve() / "bin" / "decode"
    unittest.main()
