"""The `serve_minilm` row: as `serve`, for MiniLM with pooling in f16, on 8 to 128 tokens at random."""

import importlib
from pathlib import Path

from peer_serve import compare

MUST_REACH = 0.50


def run(folder: Path, work: Path) -> dict[str, object]:
    model = importlib.import_module("minilm").MiniLM(work).save()  # peer_serve has put its folder on the path
    return compare("serve_minilm", MUST_REACH, folder, model, ["torch_minilm_server.py"])
