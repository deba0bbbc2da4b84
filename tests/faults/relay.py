"""A loopback proxy between a client and the test's own server, which drops the connection at a commit."""

import socket
import threading
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from scenemem.store.bolt import open_store
from scenemem.store.folder import DATABASE
from scenemem.store.layout import WRITER

BEGIN, COMMIT, PULL = b"\xb1\x11", b"\x00\x02\xb0\x12\x00\x00", b"\xb1\x3f\xa1\x81n"
FRAME = b"CREATE (:SceneMemDelta"  # outside a transaction, the PULL that follows commits it


class Relay:
    """While `armed`, it cuts the next commit's connection, and passes that commit on only if `deliver`.

    With `stays_down`, all connections then fail for as long as `down` is set.
    """

    def __init__(self, uri, deliver, stays_down):
        self.target, self.deliver, self.stays_down = (uri.hostname, uri.port), deliver, stays_down
        self.armed = self.down = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(self.target)
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for source, sink in ((client, server), (server, client)):
                    threading.Thread(target=self.pump, args=(source, sink), daemon=True).start()

    def pump(self, source, sink):
        begun = bare = False
        with source, suppress(OSError):
            while (data := source.recv(65536)) and not self.down:
                bare = bare or (FRAME in data and not begun)
                commits = data.endswith(COMMIT) or (bare and PULL in data[-16:])
                begun, bare = data[2:4] == BEGIN, bare and not commits
                if self.armed and commits:
                    self.armed, self.down = False, self.stays_down
                    source.shutdown(socket.SHUT_RDWR)
                    data = data if self.deliver else b""
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def close(self):
        self.listener.close()


@contextmanager
def relayed(engine, *, deliver, stays_down=False):
    """Yields a relay, and the arguments that open `engine`'s scene through it."""
    uri, options = engine["location"], {"auth": engine["auth"], "scene": engine["scene"]}
    if "+s" in uri.partition("://")[0] and "://" in uri:
        pytest.skip("the relay cannot see a commit inside TLS")
    with closing(open_store(**engine)) as direct:
        if "://" not in uri:
            lease = direct.engine.lease
            uri, options = lease.uri, options | {"auth": (WRITER, lease.password), "database": DATABASE}
        with closing(Relay(urlsplit(uri), deliver, stays_down)) as relay:
            yield relay, options | {"location": relay.uri}
