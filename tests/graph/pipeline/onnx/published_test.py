"""Runs the README's published model. The figures that the README shows are ONNX Runtime's."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
SKIPPED = 77


def main() -> int:
    command = [sys.executable, str(ROOT / "examples/models/similar.py"), "--weir", f"{sys.argv[1]}/bin/weir"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if "cannot download" in ended.stderr:
        print(f"skipped: {ended.stderr}")
        return SKIPPED
    if ended.returncode or f"```text\n{ended.stdout}```" not in (ROOT / "README.md").read_text():
        print(f"the README shows something other than this:\n{ended.stdout}{ended.stderr}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
