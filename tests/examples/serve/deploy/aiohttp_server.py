"""What the baselines share: aiohttp's low-level server on uvloop, which spares the router and middleware."""

import asyncio
import gc
import signal
import socket
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

Handler = Callable[[Any], Awaitable[Any]]


def answer_other_path(request: Any, batcher: Any) -> Any:
    if request.path == "/v2/health/live":
        return web.Response()
    if request.path == "/metrics":
        return web.Response(text=f"rows {batcher.rows}\nbatches {batcher.batches}\n")
    return web.json_response({"error": "no such model"}, status=404)


async def serve_until_stopped(handle: Handler) -> None:
    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, backlog=1024).start()
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    gc.freeze()  # or each full collection walks all of PyTorch's objects
    gc.set_threshold(50_000)
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    await stopping.wait()
    await runner.cleanup()
