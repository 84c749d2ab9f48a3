// Values that this tab keeps through a reload. A browser may refuse storage; they are then forgotten.

/** @template T @param {string} name @param {T} otherwise @returns {T} */
export function stored(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? 'null') ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** @param {string} name @param {unknown} value Null removes it. */
export function store(name, value) {
  try {
    if (value === null) sessionStorage.removeItem(name);
    else sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // The page goes on with what it has in memory.
  }
}

/**
 * A map that keeps its newest entries.
 * @template T
 * @param {string} name @param {number} most
 */
export function storedMap(name, most) {
  const entries = new Map(stored(name, /** @type {[string, T][]} */ ([])));
  const save = () => store(name, entries.size ? [...entries] : null);
  return {
    /** @param {string} key */
    get: (key) => entries.get(key),
    /** @param {string} key @param {T} value */
    set(key, value) {
      entries.delete(key);
      entries.set(key, value);
      if (entries.size > most) entries.delete([...entries.keys()][0]);
      save();
    },
    /** @param {string} key */
    delete(key) {
      if (entries.delete(key)) save();
    },
    clear() {
      entries.clear();
      save();
    },
  };
}
