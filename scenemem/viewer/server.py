"""Viser's server, kept private."""

import io
import ipaddress
import re
import socket
from contextlib import redirect_stdout
from functools import partial
from unittest.mock import patch

import viser
import websockets.asyncio.server

from scenemem.model.errors import InputError

LOCAL_PAGES = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class _Server(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Viser would open a public tunnel for any page that asked."""


def start(host: str, port: int) -> viser.ViserServer:
    """On loopback, only pages from this machine may connect: a browser lets any site try."""
    if isinstance(port, bool) or not isinstance(port, int) or not 0 <= port <= 65535:
        raise InputError(f"a port is a number from 0 to 65535, got {port!r}")
    origins = [LOCAL_PAGES, None] if _is_loopback(host) else None
    # Viser has no option for origins, nor for leaving out its banner.
    serve = partial(websockets.asyncio.server.serve, origins=origins)
    with patch.object(websockets.asyncio.server, "serve", serve), redirect_stdout(io.StringIO()):
        return _Server(host, port, verbose=False)


def stop(server: viser.ViserServer) -> None:
    with redirect_stdout(io.StringIO()):
        server.stop()


def _is_loopback(host: str) -> bool:
    """It also tries the address, since viser waits for ever on one that it cannot have."""
    try:
        with socket.create_server(
            (host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as trial:
            return ipaddress.ip_address(trial.getsockname()[0]).is_loopback
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on {host!r}: {error}") from error
