// A student may be far down a lesson when a question opens at the top of the page.
export default function ({ data }) {
  if (window.tokvizQuestion === data.question) return;
  window.tokvizQuestion = data.question;
  document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
}
