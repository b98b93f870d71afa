"""MiniLM-L6 with mean pooling and random weights, for weir-load --recorded. It needs PyTorch."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from encoder import write_pool

LENGTHS = range(8, 129)
WIDTH = 384
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Module: Any = torch.nn.Module


class Embedder(Module):  # type: ignore[misc]
    def __init__(self, seed: int = 1) -> None:
        super().__init__()
        torch.manual_seed(seed)
        layers = 6 if DEVICE == "cuda" else 1
        config = transformers.BertConfig(
            hidden_size=WIDTH, num_hidden_layers=layers, num_attention_heads=12, intermediate_size=4 * WIDTH
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False)
        self.eval().requires_grad_(False)

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        states = self.bert(input_ids=input_ids, attention_mask=attention_mask, use_cache=False)[0]
        weights = attention_mask.unsqueeze(-1).float()
        means = (states.float() * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
        return torch.nn.functional.normalize(means, dim=1)


@dataclass(frozen=True)
class MiniLM:
    folder: Path
    bad_every: int = 0

    @property
    def path(self) -> Path:
        return self.folder / "minilm.onnx"

    @property
    def pool(self) -> Path:
        return self.folder / "minilm.pool"

    @property
    def serve_arguments(self) -> list[object]:
        return [self.path, "--pad", "sequence", "--precision", "f16"]

    @property
    def load_arguments(self) -> list[object]:
        return [self.pool, "--recorded", "--model", "minilm"]

    def save(self, seed: int = 1) -> "MiniLM":
        """The answers are PyTorch's in f32, with no padding."""
        model = Embedder(seed)
        names = ["input_ids", "attention_mask"]
        example = (torch.ones(2, 16, dtype=torch.int64), torch.tril(torch.ones(2, 16, dtype=torch.int64), 8))
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                model,
                example,
                self.folder / "new",
                input_names=names,
                output_names=["y"],
                dynamo=False,
                dynamic_axes={name: {0: "batch", 1: "sequence"} for name in names},
            )
        os.replace(self.folder / "new", self.path)
        model.to(DEVICE)

        def answer(rows: Any) -> Any:
            ids = torch.from_numpy(rows).to(DEVICE)
            return model(ids, torch.ones_like(ids)).cpu().numpy()

        write_pool(self.pool, answer, LENGTHS, model.bert.config.vocab_size, self.bad_every)
        return self
