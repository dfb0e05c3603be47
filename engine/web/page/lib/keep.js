// What this browser remembers: the join key and its tokens.
// Where storage is switched off they last until the page is closed.

const held = new Map();

export function recall(name) {
  try {
    return localStorage.getItem(`showdown.${name}`) ?? held.get(name) ?? "";
  } catch {
    return held.get(name) ?? "";
  }
}

export function keep(name, value) {
  held.set(name, value);
  try {
    localStorage.setItem(`showdown.${name}`, value);
  } catch {
    // `held` has it.
  }
}
