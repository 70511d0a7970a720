// What the browser keeps. A tab has its own visit, and text that the server has not yet taken.
// All tabs share the stores of store.py.
const STORE = "tokviz.store.";

// Storage can be full or forbidden. An old copy must then not pass for the new one.
function write(kind, key, text) {
  try {
    window[kind].removeItem(key);
    if (text !== null) window[kind].setItem(key, text);
  } catch (problem) {
    console.warn(`tokviz could not keep ${key}`, problem);
  }
}

function everything(kind) {
  try {
    return { ...window[kind] };
  } catch {
    return {};
  }
}

class Memory {
  constructor() {
    const kept = everything("sessionStorage");
    this.visit = kept["tokviz.visit"];
    this.made = 0; // the number of the session's last change to the stores
    try {
      this.edits = [...JSON.parse(kept["tokviz.edits"] ?? "[]")];
    } catch {
      this.edits = [];
    }
  }

  noteEdit(edit) {
    this.edits = [...this.edits.filter((old) => old.route !== edit.route || old.name !== edit.name), edit];
  }

  keepEdits(takenUpTo = 0) {
    this.edits = this.edits.filter((edit) => edit.stamp > takenUpTo);
    write("sessionStorage", "tokviz.edits", JSON.stringify(this.edits));
  }

  keepVisit(visit) {
    if (visit !== this.visit) write("sessionStorage", "tokviz.visit", (this.visit = visit));
  }

  stored() {
    const ours = Object.entries(everything("localStorage")).filter(([key]) => key.startsWith(STORE));
    return Object.fromEntries(ours.map(([key, text]) => [key.slice(STORE.length), text]));
  }

  change(changes) {
    for (const [number, key, text] of changes.filter(([number]) => number > this.made)) {
      const keys = key.endsWith("*") ? Object.keys(this.stored()).filter((k) => k.startsWith(key.slice(0, -1))) : [key];
      for (const each of keys) write("localStorage", STORE + each, text);
      this.made = number;
    }
  }
}
