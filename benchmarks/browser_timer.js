// Times a pointer move to the end of the frame that shows the last change to any picture.
() => {
  const PICTURES = ".sw-plot, .timed-label, .widget-output";
  const QUIET_MS = 150;
  const PATIENCE_MS = 30_000;
  let [moved, changed, shown] = [0, 0, 0];
  let isInFrame = false;

  // A message posted during a frame is delivered once that frame has been painted.
  const afterPaint = new MessageChannel();
  afterPaint.port1.onmessage = () => {
    isInFrame = false;
    if (changed > shown) shown = performance.now();
  };
  const request = window.requestAnimationFrame.bind(window);
  window.requestAnimationFrame = (callback) =>
    request((time) => {
      if (!isInFrame) afterPaint.port2.postMessage(null);
      isInFrame = true;
      callback(time);
    });
  const noteChange = () => {
    changed = performance.now();
    if (!isInFrame) requestAnimationFrame(() => {});
  };

  new MutationObserver((records) => {
    const inPicture = ({ target }) => (target.closest ? target : target.parentElement)?.closest(PICTURES);
    if (records.some(inPicture)) noteChange();
  }).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
  // Drawing on a canvas changes no element.
  const { clearRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.clearRect = function (...area) {
    noteChange();
    clearRect.apply(this, area);
  };
  // Reading a pixel back waits until WebGL has really drawn.
  const { clear } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.clear = function (mask) {
    queueMicrotask(() => {
      this.readPixels(0, 0, 1, 1, this.RGBA, this.UNSIGNED_BYTE, new Uint8Array(4));
      noteChange();
    });
    clear.call(this, mask);
  };
  addEventListener("pointermove", (event) => (moved = event.timeStamp), true);

  const until = async (isDone) => {
    const start = performance.now();
    while (!isDone()) {
      if (performance.now() - start > PATIENCE_MS) throw new Error("Nothing was redrawn.");
      await new Promise((resume) => setTimeout(resume, 50));
    }
  };
  const kernel = window.notebookPanel.sessionContext.session.kernel;
  let [heard, sent] = [0, 0];
  kernel.anyMessage.connect((_, { direction }) => {
    heard = performance.now();
    if (direction === "send") sent = heard;
  });
  const isQuiet = () =>
    kernel.status === "idle" && shown >= changed && performance.now() - Math.max(changed, heard, moved) > QUIET_MS;
  window.redrawTimer = {
    settle: () => until(isQuiet),
    // Null for a move that changed no value, as when a slider rounded it away.
    async result() {
      await until(() => isQuiet() && (changed > moved || sent < moved));
      return sent < moved ? null : (shown - moved) / 1000;
    },
  };
}
