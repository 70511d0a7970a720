// Runs one tokenizer from its recipe (recipe.py), on Hugging Face's `library`.
// Where that library parts from the Python one, it is corrected here.
const utf8 = new TextEncoder();
const graphemer = new Intl.Segmenter("en", { granularity: "grapheme" });
const graphemesOf = (text) => Array.from(graphemer.segment(text), ({ segment }) => segment);
const fromBase64 = (text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));

// The browser's Unicode is newer than our library's, which leaves the newer characters alone.
for (const form of ["NFC", "NFD", "NFKC", "NFKD"]) {
  library[`${form}Normalizer`].prototype.normalize = function (text) {
    this.known ??= new RegExp(`${this.config.known}+`, "gu");
    return text.replace(this.known, (run) => run.normalize(form));
  };
}

library.LowercaseNormalizer.prototype.normalize = function (text) {
  return Array.from(text, (letter) => this.config.table[letter] ?? letter).join("");
};

// The library takes NFKC for SentencePiece's table of replacements. This reads the table itself:
// its length, a trie of UTF-8 keys as a double array, then the replacements, each ended by a zero.
library.PrecompiledNormalizer.prototype.normalize = function (text) {
  const table = (this.table ??= fromBase64(this.charsmap));
  const numbers = new DataView(table.buffer);
  const unit = (node) => numbers.getUint32(4 + 4 * node, true);
  const offset = (node) => (unit(node) >>> 10) << ((unit(node) & 0x200) >>> 6);

  function replacement(key) {
    let node = offset(0);
    for (const byte of utf8.encode(key)) {
      node ^= byte;
      if (!byte || (unit(node) & 0x800000ff) !== byte) return null;
      const isKey = unit(node) & 0x100;
      node ^= offset(node);
      if (isKey) {
        const start = 4 + numbers.getUint32(0, true) + (unit(node) & 0x7fffffff);
        return new TextDecoder("utf-8", { ignoreBOM: true }).decode(table.subarray(start, table.indexOf(0, start)));
      }
    }
    return null;
  }

  // As in ours: a short grapheme is looked up whole, and any other a character at a time.
  this.replaced ??= remembering(
    (grapheme) =>
      (utf8.encode(grapheme).length < 6 ? replacement(grapheme) : null) ??
      Array.from(grapheme, (character) => replacement(character) ?? character).join(""),
  );
  return graphemesOf(text).map(this.replaced).join("");
};

// The library has two of the five things that can be done with a pattern's matches.
library.SplitPreTokenizer.prototype.pre_tokenize_text = function (text) {
  const { behavior, invert } = this.config;
  const parts = [];
  let at = 0;
  for (const { 0: found, index } of text.matchAll(this.pattern)) {
    if (index > at) parts.push({ text: text.slice(at, index), matched: invert });
    parts.push({ text: found, matched: !invert });
    at = index + found.length;
  }
  if (at < text.length) parts.push({ text: text.slice(at), matched: invert });

  const chunks = [];
  parts.forEach(({ text, matched }, i) => {
    const before = parts[i - 1]?.matched;
    const joins =
      (behavior === "Contiguous" && matched === before) ||
      (behavior === "MergedWithPrevious" && matched && before === false) ||
      (behavior === "MergedWithNext" && !matched && before);
    if (joins) chunks[chunks.length - 1] += text;
    else if (!(behavior === "Removed" && matched)) chunks.push(text);
  });
  return chunks.filter(Boolean);
};

// Two splits of "xxx" can score the same but for rounding, and the library then rounds once more
// than ours. It still finds the pieces; this keeps the best way to each place, as ours does.
library.Unigram.prototype.tokenize = function (word) {
  const chars = Array.from(word);
  const best = [{ score: 0 }];
  const insert = (start, length, own) => {
    const score = best[start].score + own;
    if (!(best[start + length]?.score >= score)) best[start + length] = { start, score };
  };
  this.populate_nodes({ chars, insert });
  const pieces = [];
  for (let end = chars.length; end > 0; end = best[end].start) pieces.push(chars.slice(best[end].start, end).join(""));
  return pieces.reverse();
};

// A function of one value that works each answer out once, until it has kept too many.
function remembering(work) {
  const known = new Map();
  return (key) => {
    if (known.size > 20_000) known.clear();
    return known.get(key) ?? known.set(key, work(key)).get(key);
  };
}

async function unpack(packed) {
  const stream = new Blob([fromBase64(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function modelOf({ model, pieces, scores, mergeSteps = [], mergeCuts }) {
  if (scores) return { ...model, vocab: pieces.map((piece, id) => [piece, scores[id]]) };
  const vocab = Object.create(null);
  pieces.forEach((piece, id) => piece === null || (vocab[piece] = id));
  let id = 0;
  const merges = mergeSteps.map((step, i) => {
    const made = pieces[(id += step)];
    return [made.slice(0, mergeCuts[i]), made.slice(mergeCuts[i])];
  });
  return { ...model, vocab, merges };
}

class Engine {
  constructor(recipe) {
    this.recipe = recipe;
    const file = {
      added_tokens: recipe.added,
      // With a normalizer, even an empty one, added tokens are found in two passes, as in ours.
      normalizer: { type: "Sequence", normalizers: recipe.normalizing },
      pre_tokenizer: { type: "Sequence", pretokenizers: recipe.splitting },
      model: modelOf(recipe),
      post_processor: null,
      decoder: null,
    };
    this.stages = new library.Tokenizer(file, {});
    const { model } = this.stages;
    if (recipe.mergesById) model.bpe_ranks = { get: (pair) => file.model.vocab[JSON.parse(pair).join("")] };
    // The library forgets the score of "<unk>", which a text can spell once it is normalized.
    if (recipe.scores) model.scores = recipe.scores;
    this.encodeWord = remembering(this.encodeWord.bind(this)); // a key changes only one word
  }

  normalize(text) {
    return this.stages.normalizer(text);
  }

  ids(text) {
    return this.encode(text).map(({ id }) => id);
  }

  // Each token's id. An added token comes with its settings, and an unknown one with what it hides.
  // The library's own `encode` runs the same stages, but keeps neither.
  encode(text) {
    const tokens = [];
    for (const section of this.cutOutAdded(text, false)) {
      const parts = section.added ? [section] : this.cutOutAdded(this.normalize(section.text), true);
      for (const part of parts) {
        if (part.added) tokens.push({ id: part.added.id, added: part.added });
        else {
          const words = this.stages.pre_tokenizer(part.text, { section_index: section.first && part.first ? 0 : 1 });
          for (const word of words) for (const token of this.encodeWord(word)) tokens.push(token);
        }
      }
    }
    return tokens;
  }

  cutOutAdded(text, normalized) {
    const { splitter_normalized, splitter_unnormalized, added_tokens_map } = this.stages;
    const texts = (normalized ? splitter_normalized : splitter_unnormalized).split(text);
    const found = texts.map((text) => added_tokens_map.get(text)).map((token) => token?.normalized === normalized && token);
    const parts = texts.map((text, i) => {
      if (found[i + 1]?.lstrip) text = text.replace(/(?<!\p{White_Space})\p{White_Space}+$/u, "");
      if (found[i - 1]?.rstrip) text = text.replace(/^\p{White_Space}+/u, "");
      return { text, added: found[i], first: i === 0 };
    });
    return parts.filter(({ text, added }) => text || added);
  }

  encodeWord(word) {
    const { model } = this.stages;
    const { unknownId, model: settings } = this.recipe;
    const idOf = (piece) => model.tokens_to_ids.get(piece);
    const known = (piece) => idOf(piece) !== undefined;
    const fallBack = (piece) => {
      const bytes = Array.from(utf8.encode(piece), (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
      return settings.byte_fallback && bytes.every(known) ? bytes.map((byte) => ({ id: idOf(byte) })) : null;
    };
    const spell = (piece) => (known(piece) ? { id: idOf(piece) } : (fallBack(piece) ?? { id: unknownId, hides: piece }));

    if (settings.type === "WordLevel") return [spell(word)];
    if (settings.type === "Unigram") return model([word]).flatMap(spell);
    if (settings.type === "WordPiece") {
      return model([word]).map((piece) => (idOf(piece) === unknownId ? { id: unknownId, hides: word } : spell(piece)));
    }
    if (settings.ignore_merges && known(word)) return [spell(word)];
    // With no unknown token, ours drops what it cannot spell before it merges, and not after.
    if (unknownId === null && !settings.end_of_word_suffix) {
      word = Array.from(word).filter((letter) => known(letter) || fallBack(letter)).join("");
    }
    const tokens = [];
    for (const token of model.bpe(word).flatMap(spell)) {
      if (settings.fuse_unk && token.hides && tokens.at(-1)?.hides) tokens.at(-1).hides += token.hides;
      else if (token.id !== null) tokens.push(token);
    }
    return tokens;
  }
}
