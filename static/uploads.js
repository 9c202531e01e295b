// Every form with a file field accepts a dropped file, checks its size, and shows upload progress.

const MEGABYTE = 2 ** 20;

const getFileFields = (root) => [...root.querySelectorAll("input[type=file]:enabled")].filter((field) => field.checkVisibility());

/** Return the only file field in the nearest ancestor of `target` that has any, or undefined. */
function findDropField({ target, dataTransfer }) {
  if (!dataTransfer.types.includes("Files")) return undefined;
  for (let ancestor = target; ancestor; ancestor = ancestor.parentElement) {
    const fields = getFileFields(ancestor);
    if (fields.length) return fields.length === 1 ? fields[0] : undefined;
  }
  return undefined;
}

function highlightField(field) {
  for (const input of getFileFields(document)) input.classList.toggle("dropping", input === field);
}

document.addEventListener("dragover", (event) => {
  const field = findDropField(event);
  highlightField(field);
  if (field) event.preventDefault();
});

document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlightField());

document.addEventListener("drop", (event) => {
  const field = findDropField(event);
  highlightField();
  if (!field) return;
  event.preventDefault();
  field.files = event.dataTransfer.files;
  field.dispatchEvent(new Event("change", { bubbles: true }));
});

// On the window, so that this runs after any listener that asks for confirmation.
addEventListener("submit", (event) => {
  const form = event.target;
  const fields = getFileFields(form).filter(({ files }) => files.length);
  if (event.defaultPrevented || !fields.length) return;
  event.preventDefault();
  if (form.dataset.sent) return;
  const error = findFileError(form);
  if (error) showStatus(form, error).scrollIntoView({ block: "nearest" });
  else sendForm(form, event.submitter);
});

document.addEventListener("change", ({ target: { type, form } }) => {
  if (type !== "file" || !form || form.dataset.sent) return;
  const error = findFileError(form);
  if (error) showStatus(form, error);
  else resetUpload(form);
});

/** Return why the files chosen in `form` cannot be sent, or undefined if they can. */
function findFileError(form) {
  for (const { files, multiple, dataset: { maxBytes } } of getFileFields(form)) {
    if (files.length > 1 && !multiple) return "Several files were dropped. Choose just one.";
    const file = [...files].find(({ size }) => size > Number(maxBytes));
    if (file) {
      // Rounded in opposite directions, so that a file one byte over its limit does not seem to equal it.
      const [size, limit] = [formatMegabytes(file.size, "ceil"), formatMegabytes(maxBytes, "floor")];
      return `“${file.name}” is ${size}, and the limit is ${limit}. Nothing was sent. Choose a smaller file.`;
    }
  }
  return undefined;
}

function formatMegabytes(byteCount, roundingMode) {
  return `${(byteCount / MEGABYTE).toLocaleString("en", { maximumFractionDigits: 1, roundingMode })} MB`;
}

function showStatus(form, error) {
  form.querySelector(".upload")?.remove();
  const line = form.appendChild(document.createElement("p"));
  line.className = error ? "upload notice bad" : "upload";
  line.role = error ? "alert" : "status";
  line.textContent = error ?? "";
  return line;
}

function sendForm(form, button) {
  const [bar, caption] = [document.createElement("progress"), document.createElement("span")];
  const line = showStatus(form);
  line.append(bar, caption);
  bar.ariaLabel = caption.textContent = "Uploading";
  form.dataset.sent = "yes";

  const request = new XMLHttpRequest();
  request.open("POST", button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "");
  request.setRequestHeader("X-Scripted-Upload", "yes");
  request.responseType = "blob";
  request.upload.onprogress = ({ loaded, total }) => { bar.value = loaded / total; };
  request.upload.onload = () => { caption.textContent = "Checking the file"; };
  request.onerror = () => {
    delete form.dataset.sent;
    showStatus(form, "The upload was interrupted. Check your connection, choose the file again, and send it once more.");
  };
  request.onload = async () => {
    // The back/forward cache restores the form in the state that it has on leaving.
    addEventListener("pagehide", () => resetUpload(form), { once: true });
    await showResponse(request, form);
  };
  request.send(new FormData(form, button));
}

function resetUpload(form) {
  delete form.dataset.sent;
  form.querySelector(".upload")?.remove();
}

/** Handle the response to `request` as the browser would after submitting `form` itself. */
async function showResponse(request, form) {
  const next = request.getResponseHeader("Location");
  const fileName = request.getResponseHeader("Content-Disposition")?.match(/^attachment.*filename="(.*)"/)?.[1];
  if (next) {
    const url = new URL(next, request.responseURL);
    const isSamePage = url.pathname + url.search === location.pathname + location.search;
    location.assign(url);
    // Going to an anchor on the same page would load nothing.
    if (isSamePage && url.hash) location.reload();
  } else if (fileName) {
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(request.response), download: fileName }).click();
    resetUpload(form);
  } else {
    const page = new DOMParser().parseFromString(await request.response.text(), "text/html");
    // DOMParser disables scripting, so the contents of noscript would be visible.
    for (const fallback of page.querySelectorAll("noscript")) fallback.remove();
    for (const newForm of page.querySelectorAll("form[method=post]:not([action])")) newForm.setAttribute("action", request.responseURL);
    document.title = page.title;
    document.body.replaceWith(page.body);
    htmx.process(document.body);
    scrollTo(0, 0);
    document.querySelector("main [role=alert][autofocus], main .errorlist")?.focus();
  }
}
