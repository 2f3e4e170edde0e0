"""Sends the connections that are for a web server to the stand-in backend. TLS still checks the host's name."""

import _socket
import os
import sys

WEB_PORTS = ("80", "443", "8080", "8443")
look_up = _socket.getaddrinfo


def getaddrinfo(host: "bytes | str | None", port: "bytes | str | int | None", family: int = 0, *rest: int) -> object:
    name = host.decode() if isinstance(host, bytes) else host
    if name and str(port) in WEB_PORTS and name not in ("0.0.0.0", *os.environ["NO_PROXY"].split(",")):
        return look_up("127.0.0.1", int(os.environ["MCP_VERDICT_BACKEND_PORT"]), 0, *rest)
    return look_up(host, port, family, *rest)


if "MCP_VERDICT_BACKEND_PORT" in os.environ and "NO_PROXY" in os.environ:
    vars(_socket)["getaddrinfo"] = getaddrinfo

# This file has the name of one that the system or the project may have too.
sys.path.remove(os.path.dirname(__file__))
own = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = own
