// Loaded before the page. It gives the test the page's clock, so that two taps are as far apart as
// the test says, however busy the machine is.

(() => {
  const real = { set: setTimeout.bind(window), clear: clearTimeout.bind(window) };
  /** @type {Map<number, { due: number, run: () => void }>} Set while time stands still. */
  const timers = new Map();
  /** @type {Map<number, number>} Their real ids, once time runs again. */
  const resumed = new Map();
  let [now, stopped, lastId] = [0, false, 0];

  const finger = {
    /** @type {string[]} All that were ever shown. */
    toasts: [],
    stop() {
      stopped = true;
      now += 1000;
    },
    /** @param {number} ms */
    pass(ms) {
      now += ms;
      for (const [id, { due, run }] of [...timers]) if (due <= now && timers.delete(id)) run();
    },
    go() {
      stopped = false;
      for (const [id, { due, run }] of timers) resumed.set(id, real.set(run, due - now));
      timers.clear();
    },
  };

  Object.assign(window, {
    finger,
    /** @type {(run: Function, ms?: number, ...values: unknown[]) => number} */
    setTimeout(run, ms = 0, ...values) {
      // Short waits are the tools' own.
      if (ms < 100) return real.set(run, ms, ...values);
      // While time runs, no test waits out the moment for which a control is held back.
      if (!stopped) return real.set(run, ms < 1000 ? 0 : ms, ...values);
      timers.set(--lastId, { due: now + ms, run: () => run(...values) });
      return lastId;
    },
    /** @param {number} id */
    clearTimeout: (id) => timers.delete(id) || real.clear(resumed.get(id) ?? id),
  });
  new MutationObserver(() => {
    const text = document.querySelector(".toast")?.textContent;
    if (text && text !== finger.toasts.at(-1)) finger.toasts.push(text);
  }).observe(document, { subtree: true, childList: true, characterData: true });
  performance.now = () => now;
  // While time runs, each tap is taken to come long after the one before, and so is what follows.
  addEventListener("pointerdown", () => stopped || (now += 5000), true);
  addEventListener(
    "click",
    (event) => Object.defineProperty(event, "timeStamp", { value: now }),
    true,
  );
  addEventListener("click", () => stopped || real.set(() => (now += 5000)), true);
})();
