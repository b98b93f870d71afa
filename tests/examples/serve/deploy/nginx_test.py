"""nginx_test.py BUILD_DIR: behind the manual's nginx configuration, a server stops and no request fails."""

import os
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from harness import (
    Model,
    Server,
    all_right,
    load_command,
    report_of,
    require,
    running,
    serve_command,
    serving,
    wait_until,
)

ROOT = Path(__file__).resolve().parents[4]
ANSWERS = 500  # from each server that is running, before and after the stop

# What the system's nginx.conf would supply, kept inside the prefix folder. One process is simple to end.
MAIN_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    include weir.conf;
}
"""


def documented_configuration(ports: dict[int, int]) -> str:
    """The manual's nginx block with only its ports changed."""
    (block,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)
    return re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[int(port[0])]), block)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def stop_one_under_load(command: list[object], stopped: Server, kept: Server) -> None:
    with running(*command) as load:

        def wait_for_answers(server: Server) -> None:
            goal = server.answered() + ANSWERS
            wait_until(lambda: server.answered() >= goal or load.poll() is not None, "a server has answered")

        wait_for_answers(stopped)
        wait_for_answers(kept)
        stopped.stop()
        wait_for_answers(kept)
        still_loading = load.poll() is None
        load.terminate()
        print(all_right(report_of(load)))
        require(still_loading, "the load ended before the test did")


def main(folder: Path) -> int:
    places = [os.environ.get("PATH", ""), "/usr/sbin", str(ROOT / ".cache/packages/usr/sbin")]
    nginx = shutil.which("nginx", path=os.pathsep.join(places))
    if not nginx:
        print("skipped: there is no nginx; ./dev test fetches it")
        return 77

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        model = Model(work, width=16).save()
        serve = serve_command(folder, model.path)
        with serving(*serve) as first, serving(*serve) as second:
            port, log = free_port(), work / "error.log"
            ports = {8000: port, 8001: first.port, 8002: second.port}
            (work / "weir.conf").write_text(documented_configuration(ports))
            (work / "nginx.conf").write_text(MAIN_CONFIGURATION)
            with running(nginx, "-p", work, "-c", "nginx.conf", "-e", log) as proxy:
                try:
                    # nginx writes this file once it listens.
                    wait_until(lambda: (work / "nginx.pid").exists() or proxy.poll(), "nginx has started")
                    require(proxy.poll() is None, "nginx did not start")
                    stop_one_under_load(
                        load_command(folder, model, port, connections=32, seconds=60), first, second
                    )
                except RuntimeError:
                    print(log.read_text()[:4000])
                    raise
            second.stop()
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
