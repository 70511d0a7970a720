// Saves a picture under its headline as a PNG of a slide's size. The browser draws a copy of the
// picture's own markup, by way of an SVG image, which can load nothing: so fonts are copied in.
const SLIDE = { width: 1920, height: 1080, margin: 64, gap: 36 };
const INHERITED = ["color", "color-scheme", "font-family", "font-size", "line-height"];
const LIGHT_DOM = ".main-svg, .gl-container > * { position: absolute; top: 0; left: 0; } .modebar-container { display: none; } img { max-width: 100%; }";
const NOT_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

const paper = () => getComputedStyle(document.querySelector('[data-testid="stApp"]'));

async function dataAddress(address) {
  const [reader, blob] = [new FileReader(), await (await fetch(address)).blob()];
  await new Promise((done) => Object.assign(reader, { onloadend: done }).readAsDataURL(blob));
  return reader.result;
}

async function fontRules() {
  const used = [...document.fonts].filter((font) => font.status === "loaded").map((font) => font.family);
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]).filter((rule) => {
    const family = rule instanceof CSSFontFaceRule && rule.style.fontFamily.replaceAll('"', "");
    return family && !family.includes("Symbols") && used.some((name) => name.includes(family));
  });
  const inlined = rules.map(async ({ cssText, parentStyleSheet }) => {
    const [source, address] = cssText.match(/url\("(.*?)"\)/);
    return cssText.replace(source, `url("${await dataAddress(new URL(address, parentStyleSheet.href ?? location.href))}")`);
  });
  return (await Promise.all(inlined)).join("\n");
}

// A clone lacks what was painted on a canvas, and what a slider was moved to.
function copyOf({ root }) {
  const copy = make("div", { className: "slide-picture" });
  copy.append(...[...root.children].map((child) => child.cloneNode(true)));
  const pairs = (selector) => [...copy.querySelectorAll(selector)].map((clone, i) => [clone, root.querySelectorAll(selector)[i]]);
  for (const [clone, input] of pairs("input")) clone.setAttribute("value", input.value);
  for (const [clone, canvas] of pairs("canvas")) {
    const { width, height, imageRendering } = getComputedStyle(canvas);
    const painted = { "background-image": `url(${canvas.toDataURL()})`, "background-size": "100% 100%" };
    const stand = make("span", { className: clone.className });
    for (const name of ["position", "left", "top", "margin", "border", "border-radius", "box-sizing", "vertical-align"]) {
      stand.style.setProperty(name, getComputedStyle(canvas).getPropertyValue(name));
    }
    const display = getComputedStyle(canvas).display.replace(/^inline$/, "inline-block");
    setStyles(stand, { ...painted, width, height, display, "image-rendering": imageRendering });
    clone.replaceWith(stand);
  }
  const sheets = [...copy.querySelectorAll("style")];
  for (const sheet of sheets) sheet.textContent = sheet.textContent.replaceAll(":host", ".slide-picture");
  if (!root.host) copy.append(make("style", { textContent: LIGHT_DOM }));
  const around = getComputedStyle(root.host ?? root);
  for (const name of [...INHERITED, ...new Set(copy.innerHTML.match(/--st-[\w-]+/g))]) {
    copy.style.setProperty(name, around.getPropertyValue(name));
  }
  return copy;
}

// The headline, in the largest type at which it takes at most a quarter of the slide.
function titleOf(headline) {
  const title = make("div", { textContent: headline });
  const { width, height, margin } = SLIDE;
  title.style.cssText = `position: absolute; left: ${margin}px; top: ${margin}px; width: ${width - 2 * margin}px;
    font: 600 60px/1.2 ${paper().fontFamily}; color: ${paper().color}; overflow-wrap: anywhere`;
  document.body.append(title);
  for (let size = 56; size >= 24 && title.offsetHeight > height / 4.5; size -= 4) title.style.fontSize = `${size}px`;
  const bottom = margin + title.offsetHeight;
  title.remove();
  return { title, bottom };
}

async function slideOf(picture) {
  const { width, height, margin, gap } = SLIDE;
  const { title, bottom } = titleOf(picture.headline);
  const room = height - bottom - gap - margin;
  const fonts = await fontRules();
  try {
    const laidOut = fit(picture, width - 2 * margin, room, 0.5);
    const { box, chart } = picture;
    await until(() => !chart || Math.abs(chart.querySelector(".main-svg").clientWidth - box.offsetWidth) < 2, 5000);
    await pause(150); // for a picture that redraws itself at a new width
    const [copy, scale] = [copyOf(picture), Math.min(laidOut, room / box.scrollHeight)];
    const top = bottom + gap + (room - box.scrollHeight * scale) / 2;
    setStyles(copy, { position: "absolute", left: `${margin}px`, top: `${top}px`, width: `${box.offsetWidth}px` });
    setStyles(copy, { transform: `scale(${scale})`, "transform-origin": "0 0" });
    const slide = make("div");
    slide.style.cssText = `position: relative; width: ${width}px; height: ${height}px; background: ${paper().backgroundColor}`;
    slide.append(make("style", { textContent: fonts }), title, copy);
    const markup = new XMLSerializer().serializeToString(slide).replace(NOT_XML, "\ufffd");
    return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"><foreignObject width="100%" height="100%">${markup}</foreignObject></svg>`;
  } finally {
    putBack(picture);
  }
}

async function saveSlide(name) {
  const line = window.tokviz;
  if (line.unsent) line.send();
  await until(() => line.drawn >= line.sent, 60_000);
  await pause(100); // for the run's pictures to be placed
  const picture = pagePictures().find((each) => each.name === name);
  if (!picture) return;
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(await slideOf(picture))}` });
  await image.decode();
  const canvas = make("canvas", { width: SLIDE.width, height: SLIDE.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  const href = URL.createObjectURL(await new Promise((done) => canvas.toBlob(done)));
  make("a", { href, download: `tokviz-${name}-slide.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Saves, and has the button say so if this browser cannot.
async function saveFrom(button, name) {
  button.disabled = true;
  try {
    await saveSlide(name);
  } catch (problem) {
    console.warn("tokviz could not make a slide", problem);
    button.textContent = "Failed. Take a screenshot of the projector view";
  }
  button.disabled = false;
}
