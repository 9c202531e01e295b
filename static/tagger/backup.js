// A copy in localStorage of changes that the server has not acknowledged. Each tab has its own key.

export class Backup {
  #prefix;
  #key;

  constructor(draftKey) {
    this.#prefix = `nerboard:draft:${draftKey}:`;
    this.#key = this.#prefix + Math.random();
  }

  /** Store `state` and return whether that succeeded: storage may be full or disabled. */
  save(state) {
    return tryStorage(() => localStorage.setItem(this.#key, JSON.stringify(state)) ?? true) ?? false;
  }

  clear() {
    tryStorage(() => localStorage.removeItem(this.#key));
  }

  /** Remove and return the state that one earlier tab stored for this draft, if any. */
  claim() {
    return tryStorage(() => {
      const key = Object.keys(localStorage).find((name) => name.startsWith(this.#prefix));
      if (!key) return undefined;
      const json = localStorage.getItem(key);
      // That tab may still be open, so the two must not share a key.
      localStorage.removeItem(key);
      return JSON.parse(json);
    });
  }
}

export function tryStorage(operation) {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
