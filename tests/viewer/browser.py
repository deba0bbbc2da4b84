"""Headless Chromium, used as a person would use it."""

import os
import shutil
import time
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

FLAGS = (
    "--headless --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --disable-dev-shm-usage --use-angle=swiftshader --enable-unsafe-swiftshader"
)
PATIENCE = 60  # seconds; WebGL is drawn in software


def programs():
    return shutil.which("chromium"), shutil.which("chromedriver")


@contextmanager
def tab(url, width=800, height=600):
    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs()
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS.split(), f"--window-size={width},{height}", *(["--no-sandbox"] if as_root else [])):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_script_timeout(PATIENCE)
        chrome.get(url)
        yield Tab(chrome)


def until(condition, explain=str):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {explain()}"
        time.sleep(0.5)
    return result


class Tab:
    def __init__(self, chrome):
        self.chrome = chrome

    @property
    def text(self):
        return self.chrome.execute_script("return document.body.innerText")

    def shows(self, text):
        until(lambda: text in self.text, lambda: self.text)

    def field(self, label):
        return self.chrome.find_element(By.XPATH, f"//label[normalize-space()='{label}']/following::input")

    def ask(self, text):
        """Pasted, since each key costs a frame. Viser drops an edit that Enter follows within 50 ms."""
        field = self.field("Question or Cypher")
        self.chrome.execute_script("arguments[0].focus(); arguments[0].select()", field)
        self.chrome.execute_cdp_cmd("Input.insertText", {"text": text})
        self.chrome.execute_async_script("setTimeout(arguments[0], 200)")
        field.send_keys(Keys.ENTER)

    def choose(self, label, option):
        self.field(label).click()
        path = f"//*[@role='option'][normalize-space()='{option}']"
        until(lambda: [each for each in self.chrome.find_elements(By.XPATH, path) if each.is_displayed()])[
            0
        ].click()

    def press(self, label):
        self.chrome.find_element(By.XPATH, f"//button[normalize-space()='{label}']").click()

    def where(self, point):
        """A point of the scene, as `click` takes it."""
        script = """
            const { camera, nodeRefFromName } = window.__viserMutable;
            const at = nodeRefFromName[""].localToWorld(camera.position.clone().set(...arguments[0]));
            at.project(camera);
            return [(1 + at.x) / 2, (1 - at.y) / 2];"""
        return self.chrome.execute_script(script, list(point))

    def click(self, across, down):
        """At shares of the 3D view's width and height."""
        view = max(
            (each.rect for each in self.chrome.find_elements(By.TAG_NAME, "canvas")), key=lambda r: r["width"]
        )
        actions = ActionBuilder(self.chrome, duration=0)
        x, y = view["x"] + across * view["width"], view["y"] + down * view["height"]
        actions.pointer_action.move_to_location(int(x), int(y)).click()
        actions.perform()
