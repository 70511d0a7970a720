// A click or Enter in a gap splits or joins there. All the cuts are told each time, so that a quick
// second click does not undo the first.
function enliven(holder, data, tell) {
  const gaps = [...holder.querySelectorAll(".gap")];
  const cuts = new Set(data.cuts);
  const lasting = holder.parentNode; // the holder is replaced at every redraw
  const current = gaps.find((gap) => gap.dataset.at === lasting.gap) ?? gaps[0];
  if (!current) return;
  current.tabIndex = 0;
  if (current.dataset.at === lasting.gap && document.activeElement === document.body) current.focus({ preventScroll: true });

  gaps.forEach((gap, index) => {
    gap.onfocus = () => {
      gaps.forEach((other) => (other.tabIndex = other === gap ? 0 : -1));
      lasting.gap = gap.dataset.at;
    };
    gap.onclick = () => {
      const at = Number(gap.dataset.at);
      if (!cuts.delete(at)) cuts.add(at);
      gap.setAttribute("aria-pressed", cuts.has(at));
      tell({ text: data.text, cuts: [...cuts], at: Date.now() });
    };
    gap.onkeydown = (event) => {
      const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: gaps.length - 1 }[event.key];
      if (to === undefined) return;
      gaps[to]?.focus();
      event.preventDefault();
    };
  });
}
