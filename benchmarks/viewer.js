// Runs in the page before viser does, for viewer.py. It counts what each frame draws.
// Unless `probe.paint` is set, the draw calls go no further: that leaves the work that a GPU would not take over.
const probe = (window.probe = { paint: false, calls: 0, vertices: 0, frames: 0, changed: 0, input: 0 });
let calls = 0, vertices = 0;

const counts = {
  drawArrays: (mode, first, count) => count,
  drawElements: (mode, count) => count,
  drawArraysInstanced: (mode, first, count, instances) => count * instances,
  drawElementsInstanced: (mode, count, type, offset, instances) => count * instances,
};
for (const [name, count] of Object.entries(counts)) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...values) {
    if (!calls++) queueMicrotask(endFrame);
    vertices += count(...values);
    probe.gl = this;
    if (probe.paint) draw.apply(this, values);
  };
}

function endFrame() {
  if (vertices !== probe.vertices) probe.changed = Date.now();
  Object.assign(probe, { calls, vertices, frames: probe.frames + 1 });
  calls = vertices = 0;
}

addEventListener("pointerup", () => (probe.input = Date.now()), true);
addEventListener("keydown", () => (probe.input = Date.now()), true);

// While `probe.held`, the last picture stays: a screenshot would time out behind frames painted in software.
const request = requestAnimationFrame;
window.requestAnimationFrame = (callback) =>
  request(function run(time) {
    probe.held ? request(run) : callback(time);
  });
probe.finish = () => probe.gl.readPixels(0, 0, 1, 1, probe.gl.RGBA, probe.gl.UNSIGNED_BYTE, new Uint8Array(4));

const nextFrame = () => new Promise(requestAnimationFrame);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

// When the picture last changed, once it has changed since `after` and then stayed as it is for a while.
probe.settled = async (after, quiet) => {
  while (probe.changed < after || Date.now() - probe.changed < quiet) await pause(50);
  return probe.changed;
};

// `probe.seen` becomes the time at which the page first says this.
probe.expect = (text) => {
  probe.seen = new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (document.body.textContent.includes(text)) observer.disconnect(), done(Date.now());
    });
    observer.observe(document.body, { childList: true, subtree: true, characterData: true });
  });
};

// Milliseconds a frame, while the camera swings out and back.
probe.orbit = async (frames) => {
  const viser = window.__viserMutable, start = performance.now();
  for (let frame = 0; frame < frames; frame++) {
    viser.cameraControl.rotate(frame < frames / 2 ? 0.02 : -0.02, 0, false);
    viser.requestRender();
    await nextFrame();
    if (probe.paint) probe.finish();
  }
  return (performance.now() - start) / frames;
};
