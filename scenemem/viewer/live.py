"""A memory in the browser, as it changes."""

import math
import threading
import time
from typing import Self

from scenemem.drawing.style import shown
from scenemem.memory import SceneMemory
from scenemem.model.errors import SceneMemoryError, require
from scenemem.viewer.mirror import Mirror
from scenemem.viewer.selection import framing

TICK = 0.05  # seconds between looks at what the user has done
REFRESH = 0.15  # and, at least, between looks at what writers have done
REST = 4  # times as long as following took, so that a writer in this process keeps most of the time
LONGEST_REST = 2.0  # seconds
PANEL_WIDTH = 380  # pixels
FOV = 0.8  # radians


class Viewer:
    """Serves `url` from a thread of its own until it is closed. It never writes to the memory.

    Args:
        memory: an open memory, which this or any other process may go on writing.
        host: the address to listen on. There is no login: whoever reaches it can read the scene.
        port: the first port to try, or 0 for any.
    """

    def __init__(self, memory: SceneMemory, *, host: str = "127.0.0.1", port: int = 8080) -> None:
        require("viser", "view")
        from scenemem.viewer import server

        self._mirror = Mirror(memory)
        self._mirror.refresh()
        self._server = server.start(host, port)
        name = {"0.0.0.0": "localhost", "": "localhost", "::": "[::1]"}.get(
            host, f"[{host}]" if ":" in host else host
        )
        self.url = f"http://{name}:{self._server.get_port()}"
        gui = self._server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(PANEL_WIDTH)
        gui.set_panel_label(f"scenemem: {shown(memory.scene)}")
        self._server.scene.configure_default_lights(cast_shadow=False)
        self._aim()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="scenemem-viewer", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait(self) -> None:
        """Until Ctrl-C, or until another thread closes it."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl-C does not end a wait without a limit

    def close(self) -> None:
        from scenemem.viewer import server

        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            server.stop(self._server)

    def _follow(self) -> None:
        from scenemem.viewer.page import Page

        pages: dict[int, Page] = {}
        trouble, due = "", 0.0
        while not self._closing.wait(TICK):
            clients = self._server.get_clients()
            pages = {id: pages.get(id) or Page(client, self._mirror) for id, client in clients.items()}
            start = time.monotonic()
            if refreshing := start >= due or self._mirror.loading:
                trouble = self._refresh()
            for page in pages.values():
                try:
                    page.update(trouble)
                except SceneMemoryError as error:
                    trouble = _troubled(error)
            if refreshing:
                due = time.monotonic() + max(REFRESH, min(REST * (time.monotonic() - start), LONGEST_REST))

    def _refresh(self) -> str:
        revision = self._mirror.snapshot.revision
        try:
            self._mirror.refresh()
        except SceneMemoryError as error:
            return _troubled(error)
        if self._mirror.snapshot.revision != revision:
            self._aim()
        return ""

    def _aim(self) -> None:
        """Where new pages start, and where "Reset View" leads: all objects in view."""
        if corners := [item.corners for item in self._mirror.items.values()]:
            camera = self._server.initial_camera
            camera.position, camera.look_at = framing(corners)
            camera.fov, camera.far = FOV, max(1000.0, 10 * math.dist(camera.position, camera.look_at))


def _troubled(error: SceneMemoryError) -> str:
    return f"The memory cannot be read, so this is how it last was: {error}"
