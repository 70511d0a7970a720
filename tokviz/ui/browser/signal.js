// Passes word from the server to line.js, once all that the run drew before it is on the page.
export default function ({ data }) {
  window.tokviz?.hear(data);
}
