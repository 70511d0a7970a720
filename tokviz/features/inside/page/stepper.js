// Shows a picture one step at a time. The markup was escaped where it was made.
const CONTROLS = `
  <div class="controls">
    <button data-move="-Infinity" aria-label="First step">Start</button>
    <button data-move="-1">Back</button><button data-move="1">Next</button>
    <input type="range" min="0" aria-label="Step">
  </div>
  <p aria-live="polite"></p>
  <div class="picture" tabindex="0" role="img"></div>`;

export default function ({ data, parentElement }) {
  const root = (parentElement.holder ??= parentElement.appendChild(document.createElement("div")));
  if (root.drawn === data.svg) return;
  root.drawn = data.svg;
  root.className = "stepper";
  root.innerHTML = CONTROLS;
  const [slider, said, picture] = ["input", "p", ".picture"].map((s) => root.querySelector(s));
  picture.innerHTML = data.svg;
  picture.ariaLabel = data.alt;
  picture.style.setProperty("--natural", `${picture.firstChild.getAttribute("width")}px`);
  root.querySelector(".controls").hidden = data.steps.length < 2;
  slider.max = data.steps.length - 1;

  function show(wanted, follow) {
    const step = Math.max(0, Math.min(data.steps.length - 1, wanted));
    slider.value = step;
    said.textContent = slider.ariaValueText = data.steps[step];
    for (const group of picture.querySelectorAll("g")) {
      const { since, during } = group.dataset;
      group.style.display = (since ? step >= +since : step === +during) ? "inline" : "none";
    }
    for (const button of root.querySelectorAll("button")) {
      button.ariaDisabled = step === (button.dataset.move > 0 ? +slider.max : 0);
    }
    const latest = picture.querySelector(`[data-since="${step}"]`);
    if (follow) latest?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  slider.oninput = () => show(+slider.value, true);
  for (const button of root.querySelectorAll("button")) {
    button.onclick = () => show(+slider.value + +button.dataset.move, true);
  }
  show(data.first, false);
}
