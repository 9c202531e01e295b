// Regions marked with {% live %} fetch their own page again until the server renders them as finished.

const lastHtmlById = new Map();

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.shouldSwap) return;
  const { id } = detail.target;
  const page = new DOMParser().parseFromString(detail.serverResponse, "text/html");
  const html = page.getElementById(id)?.outerHTML;
  if (html === undefined) {
    // The session has expired, and the response is the login page.
    detail.shouldSwap = false;
    location.reload();
    return;
  }
  // Swapping in the same content would lose the reader's selection and scroll position.
  detail.shouldSwap = html !== lastHtmlById.get(id);
  lastHtmlById.set(id, html);
});

// Do not poll while the tab is hidden, to spare the server.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (document.hidden) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A double click would submit the form twice, and so create two tokens or two drafts.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});
