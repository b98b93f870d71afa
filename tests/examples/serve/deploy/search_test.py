"""search_test.py BUILD_DIR: the walk-through in docs/embeddings.md prints what that page shows."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from harness import require, serve_command, serving
from huggingface_hub import hf_hub_download

ROOT = Path(__file__).resolve().parents[4]
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SKIPPED = 77


def arguments_of(program: str, page: str) -> list[str]:
    found = re.search(rf"^\S*{program} (.*?)( &)?$", page, re.MULTILINE)
    assert found, f"the page does not run {program}"
    return shlex.split(found[1])


def main() -> int:
    try:
        model, tokens = (hf_hub_download(REPOSITORY, name) for name in ("onnx/model.onnx", "tokenizer.json"))
    except OSError as error:
        print(f"skipped: cannot download {REPOSITORY}: {error}")
        return SKIPPED
    page = (ROOT / "docs/embeddings.md").read_text()
    options = [model if word == "model.onnx" else word for word in arguments_of("weir-serve", page)]
    with serving(*serve_command(Path(sys.argv[1]), *options)) as server:
        url = f"http://127.0.0.1:{server.port}/v2/models/minilm/infer"
        command = [
            sys.executable,
            str(ROOT / "examples/models/search.py"),
            "--url",
            url,
            "--tokenizer",
            tokens,
        ]
        printed = subprocess.check_output(command + arguments_of("search.py", page), text=True)
        server.stop()
    require(f"```text\n{printed}```" in page, f"the page shows something other than this:\n{printed}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
