"""perf_analyzer_test.py BUILD_DIR: NVIDIA's perf_analyzer measures weir-serve, and reads its statistics."""

import csv
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from encoder import Encoder
from harness import require, serve_command, serving

CACHE = Path(
    os.environ.get("WEIR_PERF_ANALYZER", Path(__file__).resolve().parents[4] / ".cache/perf_analyzer")
)
PROGRAM = CACHE / "perf_analyzer/bin/perf_analyzer"
SYSROOT = CACHE / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
SKIPPED = 77


def find_command() -> list[object]:
    """Its wheel needs glibc 2.38, so on an older system ./dev gets a newer loader."""
    if tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 38):
        return [PROGRAM]
    libraries = f"{SYSROOT}:{CACHE}/glibc/lib:/usr/lib/x86_64-linux-gnu"
    return [SYSROOT / "ld-linux-x86-64.so.2", "--library-path", libraries, PROGRAM]


def main() -> int:
    command = find_command()
    if not PROGRAM.exists() or not Path(str(command[0])).exists():
        print("skipped: ./dev test gets perf_analyzer on x86-64, with glibc 2.38 or else with micromamba")
        return SKIPPED
    with tempfile.TemporaryDirectory() as work:
        model, table = Encoder(Path(work), 8, 40).save_model(), Path(work) / "table.csv"
        with serving(*serve_command(Path(sys.argv[1]), *model.serve_arguments)) as server:
            command += [
                "-u",
                f"127.0.0.1:{server.port}",
                "-m",
                "encoder",
                "-f",
                table,
                "--input-data",
                "zero",
            ]
            command += ["--shape", "input_ids:12", "--shape", "attention_mask:12", "--request-count", 100]
            ways: list[list[object]] = [
                ["-b", 2, "--concurrency-range", 4],
                ["--async", "--concurrency-range", 4],
                ["--input-tensor-format", "json", "--output-tensor-format", "json"],
            ]
            for way in ways:
                before = server.answered()
                subprocess.run([str(word) for word in command + way], check=True, timeout=100)
                with table.open() as rows:
                    row = next(csv.DictReader(rows))
                require(
                    float(row["Inferences/Second"]) > 0 and int(row["Server Compute Infer"]) > 0, str(row)
                )
                require(server.answered() - before >= 100, f"the server answered too few: {server.metrics()}")
            server.stop()
    return 0


if __name__ == "__main__":
    sys.exit(main())
