// Finds a page's pictures, each with its headline, and lays one out to fill an area.
const COMPONENT = '[data-testid="stBidiComponentIsolated"]';
const NARROWEST = 560; // px; a picture laid out narrower than this is cramped, however large it is drawn
// Nothing scrolls inside a picture that is on stage, and its headline is drawn apart.
const ON_STAGE = "* { max-height: none !important; } .tokviz-headline, .off-stage { display: none !important; }";

const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);
const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));
const onPage = (selector) => [...document.querySelectorAll(`[data-testid="stMain"] ${selector}`)];
const pageTitle = () => onPage("h1")[0]?.textContent ?? "";

async function until(holds, patience) {
  for (const end = Date.now() + patience; !holds() && Date.now() < end; ) await pause(30);
}

// In the page's order. `box` is Streamlit's container, and `root` holds the drawing.
function pagePictures() {
  const pictures = [];
  let headline = "";
  for (const box of onPage(".stElementContainer").filter((each) => each.checkVisibility())) {
    const host = box.querySelector(COMPONENT);
    const chart = box.querySelector(".js-plotly-plot");
    headline = (host?.shadowRoot ?? box).querySelector(".tokviz-headline")?.textContent || headline;
    if (host?.dataset.picture) pictures.push({ box, headline, root: host.shadowRoot, name: host.dataset.picture });
    else if (chart) pictures.push({ box, headline, root: chart, chart, name: box.className.match(/-chart-(\S+)/)?.[1] ?? "chart" });
    else if (box.querySelector("img")) pictures.push({ box, headline, root: box, name: "picture" });
  }
  // What stands above the first headline is a control, so it comes last.
  const [results, controls] = [pictures.filter((p) => p.headline), pictures.filter((p) => !p.headline)];
  return [...results, ...controls.map((picture) => ({ ...picture, headline: pageHeadline() }))];
}

function pageHeadline() {
  const roots = onPage(".stElementContainer").map((box) => box.querySelector(COMPONENT)?.shadowRoot ?? box);
  const first = roots.map((root) => root.querySelector(".tokviz-headline")?.textContent).find(Boolean);
  return first ?? onPage('[data-testid="stAlert"] p')[0]?.textContent ?? pageTitle();
}

function setStyles(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
}

// Lays a picture out at the width at which it can be drawn largest. Returns that scale.
function fit({ box, root, chart }, width, height, smallest) {
  if (root.host && !root.querySelector("#on-stage")) root.append(make("style", { id: "on-stage", textContent: ON_STAGE }));
  const layOut = (scale) => setStyles(box, { width: `${Math.floor(width / scale)}px`, "max-width": "none", flex: "none" });
  let scale = Math.max(width / NARROWEST, smallest);
  if (chart) scale = Math.max(Math.min(scale, height / chart.offsetHeight), smallest); // its height is fixed
  else {
    const inner = [...root.querySelectorAll("div, table, section")];
    const scrollers = [box, ...inner.filter((each) => /auto|scroll/.test(getComputedStyle(each).overflowX))];
    const fits = () => box.scrollHeight * scale <= height && scrollers.every((each) => each.scrollWidth <= each.clientWidth + 1);
    for (layOut(scale); scale > smallest && !fits(); layOut(scale)) scale = Math.max(scale * 0.93, smallest);
  }
  layOut(scale);
  return scale;
}

function putBack({ box, root }) {
  root.querySelector("#on-stage")?.remove();
  if (box.matches(":popover-open")) box.hidePopover();
  box.removeAttribute("popover");
  box.removeAttribute("style");
}
