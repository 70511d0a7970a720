// A button, link or download acts on the run that drew it. While the page is behind what was
// typed, a click is held, and made again on the same control once that has been redrawn.
const SIDEBAR = '[data-testid="stSidebarNavLink"]';
const BUTTONS = ".stButton button";
const SUBMITS = ".stFormSubmitButton button";
const ACTIONS = `${SIDEBAR}, ${BUTTONS}, ${SUBMITS}, .stDownloadButton button, .stPageLink a, .st-key-tokviz-title .stPopover button`;
const TAKES_AWAY = /[-_](remove|fix)\b/; // in the key of a button that gives its place to the next
const GIVE_UP = 10_000; // ms of an idle server that never said what it drew
const TO_APPEAR = 1500; // ms in which a redrawn control may still be loading

const actionAt = (event) => event.target.closest?.(ACTIONS);
const keyOf = (control) => control.closest(".stElementContainer")?.className.match(/st-key-\S+/)?.[0];
const isStale = (control) => control.closest('[data-stale="true"]');

// A label often states a count or a time, which the new input changes.
function kindOf(control) {
  if (keyOf(control)?.startsWith("st-key-job-")) return "run";
  return control.tagName + control.textContent.replace(/[\d.,]+/g, "");
}

const shown = () => [...document.querySelectorAll(ACTIONS)].filter((control) => control.checkVisibility());

// A function that finds this control after the page has been redrawn.
function finderOf(control) {
  const [key, kind] = [keyOf(control), kindOf(control)];
  const alike = () => shown().filter((other) => kindOf(other) === kind);
  const place = alike().indexOf(control);
  return () => shown().find((other) => (key ? keyOf(other) === key : other === control)) ?? alike()[place];
}

function holdClicks(line) {
  let press = null;
  let replaying = false;
  let tookAway = false;

  function ready(control) {
    if (!connected() || line.unsent) return false;
    if (control?.matches(SIDEBAR)) return Math.max(line.taken, line.drawn) >= line.sent;
    if (line.drawn < line.sent) return false;
    // While a job runs, only what stands above its progress bar has been redrawn.
    return !running() || (!line.finished && control && !isStale(control));
  }

  async function hold(find) {
    const path = location.pathname;
    document.body.classList.toggle("tokviz-holding", ++line.held > 0);
    if (line.unsent) document.activeElement?.blur();
    if (line.unstamped()) line.send();
    for (let idleSince = Date.now(); path === location.pathname || find()?.matches(SIDEBAR); ) {
      await new Promise((wake) => setTimeout(wake, 20));
      if (running() || !connected()) idleSince = Date.now();
      const [control, idle] = [find(), Date.now() - idleSince];
      if (!ready(control) && idle < GIVE_UP) continue;
      if (!control && idle < TO_APPEAR) continue;
      replaying = true;
      control?.click();
      replaying = false;
      break;
    }
    document.body.classList.toggle("tokviz-holding", --line.held > 0);
  }

  const plain = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey);
  const listen = (kind, listener) => addEventListener(kind, listener, true);

  listen("pointerdown", (event) => {
    const control = plain(event) && actionAt(event);
    press = control && !control.disabled ? { find: finderOf(control), x: event.clientX, y: event.clientY } : null;
  });
  // The second half of a double click would remove whatever has moved into the first one's place.
  listen("mousedown", (event) => {
    if (event.detail === 1) tookAway = TAKES_AWAY.test(actionAt(event) && keyOf(actionAt(event)));
    else if (tookAway) press = null;
  });
  // A control that is redrawn or moved between press and release gets no click from the browser.
  listen("pointerup", ({ clientX, clientY, pointerType }) => {
    const released = press;
    if (!released || Math.hypot(clientX - released.x, clientY - released.y) > 4) return;
    setTimeout(() => press === released && hold(released.find), pointerType === "mouse" ? 0 : 400);
  });
  listen("click", (event) => {
    const control = plain(event) && actionAt(event);
    if (!control) return;
    if (!replaying) press = null;
    const doubled = tookAway && event.detail > 1;
    if (doubled || (!replaying && line.behind())) {
      event.preventDefault();
      event.stopImmediatePropagation();
      if (!doubled) hold(finderOf(control));
    } else if (control.matches(BUTTONS)) line.send(); // the stamp goes in the button's own message
    // A form sends its message at once. A stamp would follow in another, and end the form's run.
    else if (control.matches(SUBMITS)) line.touchedAt = Date.now();
  });
}
