"""Follows a page of the manual in one shell, as its reader would, with weir installed from a build folder.

- A block after a paragraph that ends with a file's name, as in "Save this as `main.c`:", is written there.
- An `sh` block is run, and must succeed. A `text` block straight after it must be all that it prints.
- A block after a comment that begins "<!-- not run:" is passed over. Any other block is an error.
"""

import argparse
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from pages import ROOT, Block, blocks, read

PREFIX = "opt/weir"  # where the pages install, under the home folder
SHOWN_PORT = "8000"
PATIENCE_SECONDS = 120
SKIPPED = 77


class Mismatch(Exception):
    pass


class Shell:
    """A server is told to pick a free port, and that stands for the port that the page shows."""

    def __init__(self, folder: Path, environment: dict[str, str], log: Path) -> None:
        self.log, self.start, self.port = log, 0, ""
        self.marker = log.with_suffix(".done")
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["bash", "--norc", "-e", "-o", "pipefail"],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def printed(self) -> str:
        text = self.log.read_bytes()[self.start :].decode(errors="replace")
        if listening := re.search(r"listening on http://127\.0\.0\.1:(\d+)\n", text):
            self.port = listening[1]
        return text.replace(f"127.0.0.1:{self.port}", f"127.0.0.1:{SHOWN_PORT}") if self.port else text

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise Mismatch(f"this failed or hung, after it printed:\n{self.printed()}")
            time.sleep(0.01)

    def send(self, commands: str) -> None:
        assert self.process.stdin
        self.start = self.log.stat().st_size
        self.marker.unlink(missing_ok=True)
        self.process.stdin.write(f"{{\n{commands}\n}} </dev/null\n: >{quote(self.marker)}\n".encode())
        self.process.stdin.flush()
        self.wait_until(self.marker.exists)

    def write(self, name: str, text: str) -> None:
        self.send(f"mkdir -p {quote(Path(name).parent)}\nprintf %s {shlex.quote(text)} >{quote(Path(name))}")

    def run(self, commands: str, expected: str | None) -> None:
        is_server = f"--port {SHOWN_PORT}" in commands
        if f":{SHOWN_PORT}/" in commands and not self.port:
            raise Mismatch("no earlier block starts a server")
        commands = commands.replace(f"--port {SHOWN_PORT}", "--port 0")
        self.send(commands.replace(f":{SHOWN_PORT}/", f":{self.port}/"))
        if is_server:
            self.port = ""
            self.wait_until(lambda: bool(self.printed() and self.port))
        if expected is not None and rounded(self.printed()) != rounded(expected):
            raise Mismatch(f"the page shows:\n{expected}but this printed:\n{self.printed()}")

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def quote(path: Path) -> str:
    return shlex.quote(str(path))


def rounded(output: str) -> str:
    """The last bits of a result differ between machines."""
    return re.sub(r"\d+\.\d{6,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", output.strip())


def follow(page: Path, shell: Shell) -> None:
    remaining: list[Block] = blocks(read(page))
    files = compared = 0
    while remaining:
        block = remaining.pop(0)
        has_output = remaining and remaining[0].language == "text" and "\n\n" not in remaining[0].lead
        expected = remaining.pop(0).text if has_output else None
        try:
            if re.search(r"<!-- not run:.*-->$", block.lead):
                continue
            if block.language == "sh":
                shell.run(block.text, expected)
                compared += expected is not None
            elif (named := re.search(r"`([\w/]+\.\w+)`:$", block.lead)) and expected is None:
                shell.write(named[1], block.text)
                files += 1
            else:
                raise Mismatch("this block is neither a file, nor commands, nor their output")
        except Mismatch as mismatch:
            sys.exit(f"{page}:{block.line}: {mismatch}")
    if not files or not compared:
        sys.exit(f"{page} has no file, or shows no output")
    print(f"{page.name}: wrote {files} files, and {compared} outputs are as shown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("page", type=Path)
    parser.add_argument("build", type=Path, help="a folder in which all of weir has been built")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    if not shutil.which("curl") or not (build / "bin/weir-serve").exists():
        print("skipped: this needs curl, and a build with weir-serve")
        sys.exit(SKIPPED)

    with tempfile.TemporaryDirectory(prefix="weir manual ") as temporary:
        home = Path(temporary)
        install = ["cmake", "--install", str(build), "--prefix", str(home / PREFIX)]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        checkout = home / "weir"
        checkout.mkdir()
        (checkout / "examples").symlink_to(ROOT / "examples")
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "WEIR_DEVICE": "cpu"}
        environment |= {name: os.environ[name] for name in ("CC", "PKG_CONFIG_PATH") if name in os.environ}
        with closing(Shell(checkout, environment, home / "shell.log")) as shell:
            follow(arguments.page, shell)


if __name__ == "__main__":
    main()
