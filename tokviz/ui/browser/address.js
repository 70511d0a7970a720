// Streamlit adds a history entry each time a setting changes the address, and for a page that only
// leads to another. Replacing those entries instead lets Back return to the previous page.
function tidyHistory(line) {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const samePage = new URL(url, location.href).pathname === location.pathname;
    if (samePage || line.drawnPath !== location.pathname) history.replaceState(state, title, url);
    else push(state, title, url);
  };
}
