// JSON requests to the server, and the classification of their errors.

const TIMEOUT_MS = 30_000;
// Browsers let a request of up to 64 KB outlive its page.
const MAX_KEEPALIVE_BYTES = 60_000;
const ERROR_KINDS = { 0: "login", 400: "rejected", 403: "login", 404: "gone", 409: "conflict", 413: "rejected" };
const DEFAULT_MESSAGES = {
  offline: "The site cannot be reached. Try again in a moment.",
  login: "Your session has expired. Log in again in another tab, then try again.",
  gone: "This draft has been published or deleted in another tab or browser.",
  rejected: "That is too much text for one draft.",
};

export class RequestError extends Error {
  constructor(kind, detail) {
    super(detail ?? DEFAULT_MESSAGES[kind]);
    this.kind = kind;
  }
}

/** GET `url`, or POST `data` to it. Return the parsed response, or throw a RequestError. */
export async function requestJson(url, data) {
  // A redirect, which shows as status 0, can only be to the login page.
  // During Back and Forward, a browser answers from its HTTP cache even if the entry is stale.
  const options = { cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) };
  if (data) {
    const body = new Blob([JSON.stringify(data)], { type: "application/json" });
    // Read the token for each request, since logging in again changes it.
    const headers = { "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] };
    Object.assign(options, { method: "POST", body, headers, keepalive: body.size < MAX_KEEPALIVE_BYTES });
  }
  const response = await fetch(url, options).catch(() => null);
  const payload = await response?.json().catch(() => null);
  if (response?.ok && payload) return payload;
  throw new RequestError(ERROR_KINDS[response?.status] ?? "offline", payload?.detail);
}
