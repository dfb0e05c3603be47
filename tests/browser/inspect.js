// What is wrong with the screen as it stands, for a finger and for an eye.

/**
 * @param {string} alsoInView  A selector for what else must show without scrolling.
 * @param {string[]} people  The players' names.
 */
function faultsOfScreen(alsoInView, people) {
  const CONTROLS = "button, summary, label, a, input:not(label *)";
  const IN_VIEW = [
    "header button, .calls button",
    ".question:not(.with-more) button, .question > .choices button",
    ".duel button, .duel .lamp, .duel .paddle, .duel .task, .duel .caption, .duel .name",
    ".result .headline, .result .lane",
    alsoInView,
  ];
  const HOLD_THEIR_TEXT = "header, .prompt, .caption, .ready, .fighter small, button, .strip li";
  /** @type {string[]} */
  const faults = [];
  /** @type {(fault: string, element: Element) => void} */
  const note = (fault, element) => {
    const label = element.getAttribute("aria-label") ?? element.textContent?.slice(0, 40);
    faults.push(`${fault}: ${element.className || element.tagName} "${label}"`);
  };
  /** @param {string} selector */
  const shown = (selector) =>
    /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]).filter((each) =>
      each.checkVisibility(),
    );

  /**
   * By hit test, in its middle and near each edge.
   * @param {Element} element
   */
  function isReachable(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const spots = [
      [0.5, 0.5],
      [0.5, 0.1],
      [0.5, 0.9],
      [0.1, 0.5],
      [0.9, 0.5],
    ];
    return spots.every(([across, down]) =>
      element.contains(document.elementFromPoint(x + across * width, y + down * height)),
    );
  }

  /** @param {Element} root */
  function* textsIn(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) yield /** @type {Text} */ (walker.currentNode);
  }

  /** @type {(text: Text, from: number, length: number) => Range} */
  function part(text, from, length) {
    const range = new Range();
    range.setStart(text, from);
    range.setEnd(text, from + length);
    return range;
  }

  /**
   * The letters that are not cut off, or under an ellipsis.
   * @param {Element} name
   */
  function legible(name) {
    const pieces = [...textsIn(name)].map((text) => {
      const box = /** @type {HTMLElement} */ (text.parentElement);
      const { fontSize, textOverflow } = getComputedStyle(box);
      const dotted = box.scrollWidth > box.clientWidth && textOverflow === "ellipsis";
      const end = box.getBoundingClientRect().right - (dotted ? parseFloat(fontSize) : -1);
      const fits = (/** @type {number} */ at) =>
        part(text, at, 1).getBoundingClientRect().right <= end;
      return text.data
        .split("")
        .filter((_, at) => at === 0 || fits(at))
        .join("");
    });
    return pieces.join("…");
  }

  const settling = shown("[data-settling]");
  for (const each of settling) delete each.dataset.settling;
  const scrolled = scrollY;
  scrollTo(0, 0);
  if (document.documentElement.scrollWidth > screen.width) faults.push("scrolls sideways");
  for (const each of shown(IN_VIEW.filter(Boolean).join(","))) {
    if (!isReachable(each)) note("out of view or covered", each);
  }
  if (alsoInView && !shown(alsoInView).length) faults.push(`missing: ${alsoInView}`);
  for (const each of shown(CONTROLS)) {
    each.scrollIntoView({ block: "center" });
    if (!isReachable(each)) note("covered", each);
    if (Math.min(each.offsetWidth, each.offsetHeight) < 44) note("too small to tap", each);
  }
  scrollTo(0, scrolled);
  for (const each of settling) each.dataset.settling = "";

  for (const each of shown(HOLD_THEIR_TEXT)) {
    const { top, bottom, left, right } = each.getBoundingClientRect();
    const spills = [...textsIn(each)].some((text) => {
      const box = part(text, 0, text.length).getBoundingClientRect();
      const seen = box.height > 0 && !text.parentElement?.closest(".unseen, .toast");
      return seen && (box.top < top - 4 || box.bottom > bottom + 4);
    });
    const juts = [...each.querySelectorAll(".name, small")].some((inner) => {
      const box = inner.getBoundingClientRect();
      return box.width > 0 && (box.left < left - 1 || box.right > right + 1);
    });
    if (spills || juts) note("text spills", each);
  }
  for (const text of textsIn(/** @type {Element} */ (document.getElementById("app")))) {
    if (!text.parentElement || text.parentElement.closest(".unseen, code, [lang=en]:not(html)"))
      continue;
    const named = people.some((person) => ` ${text.data} `.split(/[,.:!']/).join(" ").includes(` ${person} `));
    if (named && text.parentElement.translate) note("a name may be translated", text.parentElement);
    for (const word of text.data.matchAll(/\p{L}{2,14}/gu)) {
      const lines = new Set(
        [...part(text, word.index, word[0].length).getClientRects()].map(({ y }) => y),
      );
      if (lines.size > 1) note(`"${word[0]}" is broken`, text.parentElement);
    }
  }
  for (const list of shown(".strip, .choices, .race, .arena, .picture, .tally")) {
    const names = [...list.querySelectorAll(".name")].map(legible);
    if (new Set(names).size < names.length) faults.push(`names look alike: ${names}`);
  }
  for (const each of shown(".seat > input, .strip small")) {
    if (each.scrollWidth > each.clientWidth + 1) note("cut off", each);
  }
  return faults;
}

Object.assign(window, { faultsOfScreen });
