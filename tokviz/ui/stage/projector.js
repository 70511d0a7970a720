// The projector view. A picture is lifted over the page, not copied, so it still answers to the
// pointer, and follows an answer as it is written or a text as it is typed.
const TURNS = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 }; // a clicker sends either pair
const LONGEST_TYPED = 120; // characters; a longer text's box would crowd the picture

// A page with no picture shows its first table.
function scenes() {
  const pictures = pagePictures();
  const table = onPage('.stElementContainer:has([data-testid="stDataFrame"])').find((box) => box.checkVisibility());
  return pictures.length ? pictures : [{ box: table, root: table, chart: table, headline: pageHeadline() }];
}

function lift(box, styles) {
  box.popover = "manual";
  const plain = { inset: "auto", margin: "0", padding: "0", border: "0", color: "inherit", background: "none" };
  setStyles(box, { ...plain, opacity: "1", "transform-origin": "0 0", ...styles });
  if (!box.matches(":popover-open")) box.showPopover();
}

class Projector {
  constructor(parent) {
    const button = (textContent, onclick, ariaLabel = null) => make("button", { textContent, onclick, ariaLabel });
    this.opener = Object.assign(button("Projector", () => this.open()), { className: "opener" });
    this.opener.prepend(make("i", { textContent: "present_to_all", ariaHidden: true }));
    this.screen = make("section", { popover: "manual", role: "dialog", ariaLabel: "Projector view", tabIndex: -1 });
    [this.headline, this.area, this.desk, this.place] = ["h2", "main", "aside", "span"].map((tag) => make(tag));
    this.turners = [button("‹", () => this.turn(-1), "Previous picture"), this.place, button("›", () => this.turn(1), "Next picture")];
    this.saver = button("Save as a slide", () => this.save());
    const footer = make("footer");
    footer.append(this.desk, ...this.turners, this.saver, button("Close", () => this.close()));
    this.screen.append(this.headline, this.area, footer);
    parent.append(this.opener, this.screen);
  }

  open() {
    Object.assign(this, { index: 0, path: location.pathname, listening: new AbortController() });
    const { signal } = this.listening;
    this.screen.showPopover();
    this.screen.focus();
    document.documentElement.requestFullscreen?.().catch(() => {}); // the window is filled anyway
    addEventListener("fullscreenchange", () => document.fullscreenElement || this.close(), { signal });
    addEventListener("keydown", (event) => this.hear(event), { signal, capture: true });
    this.timer = setInterval(() => this.draw(), 200);
    this.draw();
  }

  close() {
    clearInterval(this.timer);
    this.listening.abort();
    this.lower();
    if (this.editor) putBack({ box: this.editor, root: this.editor });
    this.editor = null;
    if (this.screen.matches(":popover-open")) this.screen.hidePopover();
    if (document.fullscreenElement) document.exitFullscreen();
    this.opener.focus();
  }

  hear(event) {
    const free = event.composedPath().includes(this.screen) || event.target === document.body;
    if (event.key === "Escape") this.close();
    else if (TURNS[event.key] && (free || event.key.startsWith("Page"))) this.turn(TURNS[event.key]);
  }

  turn(by) {
    this.index = (this.index + by + scenes().length) % scenes().length;
    this.draw();
  }

  async save() {
    const { name } = this.scene;
    this.saving = true;
    this.lower();
    await saveFrom(this.saver, name);
    this.saving = false;
  }

  lower() {
    if (this.scene?.box) putBack(this.scene);
    this.scene = this.measured = null;
  }

  draw() {
    if (!this.screen.isConnected || location.pathname !== this.path) return this.close();
    if (this.saving) return;
    const all = scenes();
    const index = Math.min(this.index, all.length - 1);
    const scene = all[index];
    if (scene.box !== this.scene?.box) this.lower();
    this.scene = scene;
    if (this.headline.textContent !== scene.headline) this.headline.textContent = scene.headline;
    this.headline.className = scene.box ? (scene.headline.length > 140 ? "long" : "") : "alone";
    this.place.textContent = `${index + 1} of ${all.length}`;
    for (const turner of this.turners) turner.hidden = all.length < 2;
    this.saver.hidden = !scene.name;
    this.placeEditor();
    if (scene.box) this.placePicture(scene);
  }

  placePicture(scene) {
    const { box, root } = scene;
    const { left, top, width, height } = this.area.getBoundingClientRect();
    const measure = () => [top, width, height, box.scrollHeight, root.querySelectorAll(":not(.readout *)").length].join();
    if (measure() === this.measured) return;
    lift(box, { "max-height": "none", overflow: "visible" });
    const scale = fit(scene, width, height, 0.8);
    const spare = height - box.scrollHeight * scale;
    if (spare < -1) setStyles(box, { "max-height": `${height / scale}px`, overflow: "auto" });
    setStyles(box, { left: `${left}px`, top: `${top + Math.max(spare, 0) / 3}px`, transform: `scale(${scale})` });
    this.measured = measure();
  }

  // The page's first text box, so that a lecturer can try what the room calls out.
  placeEditor() {
    const host = onPage(COMPONENT).find((each) => each.shadowRoot.editor && each.checkVisibility());
    const text = host?.shadowRoot.editor.text ?? "\n";
    const short = text.length <= LONGEST_TYPED && !text.includes("\n") && innerWidth > 800;
    if (!this.editor?.isConnected) this.editor = short ? host.closest(".stElementContainer") : null;
    this.desk.style.height = `${this.editor?.offsetHeight ?? 0}px`;
    const { left, top, width } = this.desk.getBoundingClientRect();
    if (this.editor) lift(this.editor, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
  }
}

export default function ({ parentElement }) {
  parentElement.projector ??= new Projector(parentElement);
}
