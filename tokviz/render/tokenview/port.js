// One text under several tokenizers, as the markup that alignment.py, view.py, ordering.py and
// markup.py make of it. `VIEW` comes from port.py. Users' text enters only through `escaped`.
const patternOf = (name, flags = "") => new RegExp(VIEW.patterns[name], `u${flags}`);
const UNSEEN = patternOf("unseen", "g");
const [AT_WORK, CURSIVE_JOIN] = ["atWork", "cursiveJoin"].map((name) => patternOf(name, "y"));
const [PILE, LETTER, RIGHT_TO_LEFT, DIGIT, SEPARATOR] = ["pile", "letter", "rightToLeft", "digit", "separator"].map((name) => patternOf(name));
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };

const escaped = (text) => text.replace(/[&<>"']/g, (sign) => ENTITIES[sign]);
const number = (amount) => amount.toLocaleString("en");
const tokensIn = (amount) => `${number(amount)} token${amount === 1 ? "" : "s"}`;
const filled = (template, values) => template.replace(/\{(\w+)\}/g, (slot, name) => values[name] ?? slot);
const matchesAt = (pattern, text, lastIndex) => Object.assign(pattern, { lastIndex }).test(text);

function visible(text, spaces = false) {
  const standIn = (unseen, at) => {
    if (matchesAt(AT_WORK, text, at)) return unseen;
    return VIEW.glyphs[unseen] ?? `⟨U+${unseen.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
  };
  const shown = text.replace(UNSEEN, standIn);
  return spaces ? shown.replaceAll(" ", "·") : shown;
}

const shown = (text, spaces) => visible(spaces ? text : text.replace(/\r\n|\n|\t/g, " "), spaces);

// The rows' segments, cut into columns at the boundaries that all of them share.
function aligned(rows, length) {
  const cuts = rows.map(({ segments }) => new Map(segments.map(({ start }, i) => [start, i])));
  const shared = [...cuts[0].keys()].filter((at) => cuts.every((own) => own.has(at)));
  return shared.map((start, i) => {
    const end = shared[i + 1] ?? length;
    const cells = rows.map(({ segments }, row) => segments.slice(cuts[row].get(start), cuts[row].get(end)));
    const shapes = new Set(cells.map((cell) => (cell.length === 1 ? cell[0].tokens.length : -1)));
    return { start, end, cells, differs: shapes.size > 1 || shapes.has(-1) };
  });
}

function boxOf(characters, row, { start, end, tokens: indexes }, options) {
  const tokens = indexes.map((index) => row.tokens[index]);
  const kinds = tokens.length ? tokens.flatMap(({ unknown, special }) => (unknown ? "unknown" : special ? "special" : [])) : ["empty"];
  if (options.pieces && tokens.length) {
    const pieces = tokens.slice(0, VIEW.longestBox).map(({ piece }) => piece);
    return { runs: [[shown(pieces.join(" "), false)]], tokens, kinds: [...kinds, "pieces"] };
  }
  const own = characters.slice(start, Math.min(end, start + VIEW.longestBox));
  const gone = own.map((_, i) => row.dropped.has(start + i));
  const runs = gone.includes(true) ? own.map((one, i) => [shown(one, true), gone[i]]) : [[shown(own.join(""), options.spaces)]];
  if (start + own.length < end) runs.push([`… ${number(end - start - own.length)} more`]);
  const joins = (at) => {
    const before = characters.slice(Math.max(at - 5, 0), at).join("");
    return matchesAt(CURSIVE_JOIN, before + (characters[at] ?? ""), before.length);
  };
  if (characters[start] > "\u05ff" || characters[end - 1] > "\u05ff") {
    if (joins(start)) kinds.push("joins-back");
    if (joins(end)) kinds.push("joins-on");
  }
  return { runs, tokens, kinds };
}

function stackOf(characters, rows, { start, end, cells, differs }, options) {
  const boxes = cells.map((cell, row) => {
    const drawn = cell.slice(0, VIEW.mostBoxes).map((segment) => boxOf(characters, rows[row], segment, options));
    if (drawn.length === cell.length) return drawn;
    return [...drawn, { runs: [[`… ${number(cell.length - drawn.length)} more`]], tokens: [], kinds: [] }];
  });
  return { cells: boxes, differs, text: characters.slice(start, end).join("") };
}

// The tokens that stand before all segments, and those after them. Each is a stack, or none.
function addedStacks(rows) {
  const sides = rows.map(({ tokens, segments }) => {
    const own = segments.flatMap((segment) => segment.tokens);
    return own.length ? [tokens.slice(0, own[0]), tokens.slice(own.at(-1) + 1)] : [tokens, []];
  });
  return [0, 1].map((side) => {
    const box = (token) => ({ runs: [[visible(token.label)]], tokens: [token], kinds: ["special"] });
    const cells = sides.map((both) => both[side].map(box));
    const lengths = new Set(cells.map(({ length }) => length));
    return cells.flat().length ? [{ cells, differs: lengths.size > 1, text: "" }] : [];
  });
}

function boxHtml({ runs, tokens, kinds }, showIds) {
  let text = runs.map(([run, gone]) => (gone ? `<del>${escaped(run)}</del>` : escaped(run))).join("");
  if (kinds.includes("joins-back") || kinds.includes("joins-on")) text = `<bdi>${text}</bdi>`;
  const classes = new Set(["s", ...kinds, ...(runs.some(([run]) => PILE.test(run)) ? ["pile"] : [])]);
  const badge = (tokens.length > 1 ? tokens.length : "") + (kinds.includes("unknown") ? "?" : "");
  const ids = tokens.slice(0, VIEW.mostIds).map(({ id }) => id).join(" ");
  const under = showIds ? `<small>${ids || "–"}${tokens.length > VIEW.mostIds ? " …" : ""}</small>` : "";
  return `<span class="${[...classes].join(" ")}" data-ids="${ids}">${text}${badge && `<sup>${badge}</sup>`}${under}</span>`;
}

function stackHtml({ cells, differs, text }, showIds) {
  const rows = cells.map((boxes, row) => `<span class="r r${row % 6}">${boxes.map((box) => boxHtml(box, showIds)).join("")}</span>`);
  return `<span class="${differs ? "c differs" : "c"}">${rows.join("")}</span>${text.endsWith("\n") ? "<br>" : ""}`;
}

const directionOf = (text) => (RIGHT_TO_LEFT.test(text.match(LETTER)?.[0] ?? "") ? "rtl" : "ltr");

// The columns' markup, with each run that goes against the text around it wrapped in its direction.
function inReadingOrder(html, texts, base) {
  let last = base;
  const kinds = texts.map((text) => {
    let kind = null;
    if (LETTER.test(text)) kind = last = directionOf(text);
    else if (DIGIT.test(text)) kind = last === "rtl" ? "number" : "ltr";
    if (text.endsWith("\n")) last = base;
    return kind;
  });
  // Punctuation follows its neighbours when they agree, and else the whole text.
  const known = kinds.map((kind, i) => (kind === "number" ? "rtl" : (kind ?? (texts[i].includes("\n") ? base : null))));
  const beside = (i, step) => {
    while (known[i] === null) i += step;
    return known[i] ?? base;
  };
  const runs = [];
  known.forEach((_, i) => {
    const way = beside(i, -1) === beside(i, 1) ? beside(i, 1) : base;
    if (runs.at(-1)?.way !== way) runs.push({ way, parts: [] });
    const { parts } = runs.at(-1);
    // The pieces of one number keep their order.
    const isNumber = kinds[i] === "number";
    const digitNext = kinds[i + 1] === "number" && texts[i + 1].search(DIGIT) === 0;
    const inside = texts[i].length === 1 && SEPARATOR.test(texts[i]) && digitNext;
    const goesOn = (isNumber && !/^[\p{White_Space}\x1c-\x1f]/u.test(texts[i])) || inside;
    if (parts.at(-1)?.parts && goesOn) parts.at(-1).parts.push(html[i]);
    else parts.push(isNumber ? { way: "ltr", parts: [html[i]] } : html[i]);
  });
  const written = ({ way, parts }, around) => {
    const columns = parts.flatMap((part) => (part.parts ? written(part, way) : part));
    return way === around ? columns : [`<span dir="${way}">${columns.join("")}</span>`];
  };
  return runs.flatMap((run) => written(run, base));
}

// One window of the view, in the parts that a Drawing shows, and how many windows there are.
function partsOf(characters, rows, options, window) {
  const columns = aligned(rows, characters.length);
  const windowOf = (column) => Math.floor((column?.start ?? 0) / VIEW.window);
  const windows = windowOf(columns.at(-1)) + 1;
  window = Math.min(window, windows - 1);
  const [before, after] = addedStacks(rows);
  const stacks = [
    ...(window === 0 ? before : []),
    ...columns.filter((column) => windowOf(column) === window).map((column) => stackOf(characters, rows, column, options)),
    ...(window === windows - 1 ? after : []),
  ];

  const labels = rows.map(() => ({}));
  const marks = new Set(stacks.some(({ differs }) => differs) ? ["differs"] : []);
  for (const { cells } of stacks) {
    cells.forEach((boxes, row) => {
      for (const { runs, tokens, kinds } of boxes) {
        for (const { id, label } of tokens) labels[row][id] ??= shown(label, true);
        for (const kind of kinds) marks.add(kind);
        if (tokens.length > 1) marks.add("many");
        if (runs.some(([, gone]) => gone)) marks.add("dropped");
      }
    });
  }
  const legend = rows.map(
    ({ name, tokens }, i) =>
      `<li style="--row:${VIEW.colours[i]}"><b>${i + 1}</b> <span class="name">${escaped(visible(name))}</span> ` +
      `<span class="count">${tokensIn(tokens.length)}</span></li>`,
  );
  if (windows > 1) legend.push(`<li class="part">${filled(VIEW.partNotice, { part: window + 1, parts: windows })}</li>`);
  const base = directionOf(characters.slice(0, 200).join(""));
  const html = stacks.map((stack) => stackHtml(stack, options.ids));
  return {
    shell: filled(VIEW.shell, { single: rows.length === 1 ? " single" : "", base }),
    legend: legend.join(""),
    columns: html.length ? inReadingOrder(html, stacks.map(({ text }) => text), base) : [VIEW.noText],
    key: VIEW.key.map(([mark, item]) => (marks.has(mark) ? `<li>${item}</li>` : "")).join(""),
    labels: JSON.stringify(labels),
    windows,
  };
}

const htmlOf = ({ shell, legend, columns, key, labels }) => filled(shell, { legend, columns: columns.join(""), key, labels: escaped(labels) });
