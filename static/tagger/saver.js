// Synchronises the server's copy of the draft with the editor, never overwriting another tab's save.

import { RequestError, requestJson } from "./api.js";
import { Backup } from "./backup.js";

const DEBOUNCE_MS = 500;
const RETRY_MS = 3000;

/** Fires "state" when `isSaved` or `error` may have changed. */
export class Saver extends EventTarget {
  // The RequestError that prevents saving.
  error = null;
  isBackedUp = true;
  #editor;
  #config;
  #backup;
  // The sentences that the server has at `revision`.
  #saved;
  // Sentences that were sent with no response. They may have arrived, so they are resent before newer ones.
  #sent = null;
  #savePromise = null;
  #timer;

  constructor(editor, config) {
    super();
    this.#editor = editor;
    this.#config = config;
    this.#backup = new Backup(config.key);
    this.#saved = editor.sentences;
    this.revision = config.revision;
    editor.addEventListener("change", () => this.#updateState(DEBOUNCE_MS));
  }

  get isSaved() { return !this.#sent && this.#saved === this.#editor.sentences; }
  get #url() { return `${this.#config.draftUrl}content/`; }

  /** Restore the unsaved changes of a closed or reloaded tab, or else load the server's state. */
  async resume() {
    const state = this.#backup.claim();
    if (state) {
      this.revision = state.revision;
      this.#sent = state.sent;
      this.#editor.reset(state.sentences);
    } else {
      // The page may come from a cache, or have been rendered just before the last save.
      await this.sync();
    }
  }

  /** Save any pending change, then load the server's state if it is newer. */
  async sync() {
    await this.#save();
    if (!this.isSaved) return;
    const { revision } = this;
    const latest = await requestJson(this.#url).catch((error) => error);
    if (this.revision !== revision || !this.isSaved) return;
    if (latest.isPublished) {
      // The server redirects to the dataset.
      location.reload();
    } else if (latest.kind === "gone") {
      this.error = latest;
      this.#updateState();
    } else if (latest.revision > revision) {
      this.revision = latest.revision;
      this.#editor.reset(latest.sentences);
      this.#markSaved(latest.sentences);
    }
  }

  /** Save until no change is pending, or throw the RequestError that prevents it. */
  async flush() {
    while (!this.isSaved) {
      await this.#save();
      if (this.error) throw this.error;
    }
  }

  async useRemoteVersion() {
    this.#applyRemote(await this.#fetchDraft());
  }

  async useLocalVersion() {
    const latest = await this.#fetchDraft();
    const localSentences = this.#editor.sentences;
    this.#applyRemote(latest);
    this.#editor.commit(localSentences);
  }

  async saveCopy() {
    const { sentences } = this.#editor;
    const { url } = await requestJson(`${this.#config.taggerUrl}copy/`, { name: this.#config.name, sentences });
    this.#markSaved(sentences);
    location.assign(url);
  }

  async #fetchDraft() {
    const latest = await requestJson(this.#url).catch((error) => error);
    const error = latest.isPublished ? new RequestError("gone") : latest;
    if (!(error instanceof RequestError)) return latest;
    if (error.kind === "gone") {
      // The conflict is obsolete, and only a copy can keep the local changes.
      this.error = error;
      this.#updateState();
    }
    throw error;
  }

  /** Unlike `sync`, this keeps the history: undo restores the other side of the conflict. */
  #applyRemote({ revision, sentences }) {
    this.revision = revision;
    this.#editor.commit(sentences);
    this.#markSaved(sentences);
  }

  #markSaved(sentences) {
    this.#saved = sentences;
    this.#sent = this.error = null;
    this.#updateState(DEBOUNCE_MS);
  }

  #save() {
    if (this.isSaved) return undefined;
    return (this.#savePromise ??= this.#send().finally(() => { this.#savePromise = null; }));
  }

  async #send() {
    const sentences = (this.#sent ??= this.#editor.sentences);
    this.#updateState();
    try {
      ({ revision: this.revision } = await requestJson(this.#url, { revision: this.revision, sentences }));
      this.#markSaved(sentences);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.error = error;
      const isTransient = error.kind === "offline" || error.kind === "login";
      if (!isTransient) this.#sent = null;
      this.#updateState(isTransient || sentences !== this.#editor.sentences ? RETRY_MS : undefined);
    }
  }

  /** Update the backup, fire "state", and schedule a save after `delayMs` if that is given. */
  #updateState(delayMs) {
    clearTimeout(this.#timer);
    if (this.isSaved) {
      this.#backup.clear();
      if (this.error?.kind === "rejected") this.error = null;
    } else {
      const state = { revision: this.revision, sent: this.#sent, sentences: this.#editor.sentences };
      this.isBackedUp = this.#backup.save(state);
      if (delayMs) this.#timer = setTimeout(() => this.#save(), delayMs);
    }
    this.dispatchEvent(new Event("state"));
  }
}
