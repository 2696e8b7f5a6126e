// Moves a pressed thumb or scrubber to and fro at every frame, and counts its chart's redraws.
(handle, milliseconds) =>
  new Promise((resolve) => {
    const canvas = handle.closest(".sw-explorer").querySelector(".sw-plot-easel canvas");
    const [context, frames] = [canvas.getContext("2d"), new Set()];
    context.clearRect = (...area) => {
      frames.add(frame);
      CanvasRenderingContext2D.prototype.clearRect.apply(context, area);
    };
    const { x, y, width, height } = handle.getBoundingClientRect();
    const [start, middle] = [performance.now(), handle.valueAsNumber];
    let [frame, turn] = [start, 0];
    const move = () => {
      frame = performance.now();
      const offset = Math.abs((turn++ % 82) - 41) - 20;
      if (handle.type === "range") {
        handle.valueAsNumber = middle + offset;
        handle.dispatchEvent(new Event("input"));
      } else {
        const at = { clientX: x + width / 2 + offset, clientY: y + height / 2 };
        handle.dispatchEvent(new PointerEvent("pointermove", { ...at, pointerId: 1, buttons: 1, bubbles: true }));
      }
      if (frame - start < milliseconds) return requestAnimationFrame(move);
      delete context.clearRect;
      resolve((1000 * frames.size) / (frame - start));
    };
    move();
  })
