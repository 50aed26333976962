// Saves each edited field on its own, with the value and the work version that the page showed.
// A field takes its ids from the nearest [data-cell] and [data-submission-id] elements, so a page
// may hold any number of submissions.
"use strict";

const AUTOSAVE_DELAY_MS = 1000;
const REQUEST_TIMEOUT_MS = 20000;
const MAX_KEEPALIVE_LENGTH = 15000; // browsers limit such a request to 64 kB

function createElement(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function createButton(className, text, onclick) {
  const button = createElement("button", `btn btn-default btn-sm ${className}`, text);
  return Object.assign(button, { type: "button", onclick });
}

class Field {
  constructor(input) {
    this.input = input;
    this.panel = input.closest("[data-cell]");
    this.label = input.getAttribute("aria-label");
    this.alert = null;
    this.queue = Promise.resolve();
    this.pendingCount = 0;
    this.showStoredValue(JSON.parse(input.dataset.value));
    input.addEventListener("blur", () => this.saveChanges());
    if (input.dataset.field === "comment") {
      autosize(input);
      input.addEventListener("input", _.debounce(() => this.saveChanges(), AUTOSAVE_DELAY_MS));
    }
  }

  // After a failed request the stored value is unknown, even if the text is as before.
  get isUnsaved() {
    return this.input.value !== this.savedText || this.alert !== null || this.pendingCount > 0;
  }

  showStoredValue(value) {
    this.storedValue = value;
    this.input.value = value ?? "";
    this.savedText = this.input.value;
  }

  // Requests are serialized, as each one needs the value that the previous one stored.
  saveChanges({ force = false } = {}) {
    this.queue = this.queue.then(() => {
      // Undoing a refused edit is no edit: saving it would confirm a stale mark.
      const isRefused = this.alert?.classList.contains("refused");
      if (isRefused && this.input.value === this.savedText) this.setAlert(null);
      const isInConflict = this.alert?.classList.contains("conflict");
      return force || (this.isUnsaved && !isInConflict) ? this.sendEdit() : undefined;
    });
    return this.queue;
  }

  saveText(text) {
    this.input.value = text;
    return this.saveChanges({ force: true });
  }

  async sendEdit() {
    const text = this.input.value;
    const { submissionId, workVersion } = this.input.closest("[data-submission-id]").dataset;
    this.showStatus("Saving");
    this.pendingCount++;
    try {
      const response = await fetch(`${base_url}/api/grades`, {
        method: "PATCH",
        headers: { "Content-Type": "application/json", "X-CSRFToken": getCookie("_xsrf") },
        body: JSON.stringify({
          submission_id: submissionId,
          work_version: workVersion,
          cell: this.panel.dataset.cell,
          field: this.input.dataset.field,
          previous_value: this.storedValue,
          reason: document.getElementById("change-reason").value,
          text,
        }),
        keepalive: text.length < MAX_KEEPALIVE_LENGTH,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      const outcome = await response.json().catch(() => ({}));
      if ("is_saved" in outcome) {
        this.showOutcome(outcome, text);
      } else {
        this.showError(outcome.message ?? `The server responded with status ${response.status}.`);
        this.alert.classList.toggle("refused", response.status === 422);
      }
    } catch {
      this.showError("The server did not respond.");
    }
    this.pendingCount--;
    if (!this.panel.querySelector(".unsaved")) this.showStatus("Saved");
  }

  showStatus(text) {
    this.panel.querySelector(".save-status").textContent = text;
  }

  showOutcome(outcome, sentText) {
    // An outdated page cannot confirm a mark, so it offers only a reload.
    this.panel.querySelector(".stale").hidden = !outcome.is_stale || outcome.is_page_outdated;
    this.panel.querySelector(".outdated").hidden = !outcome.is_page_outdated;
    if (!outcome.is_saved) return this.showConflict(outcome.value);
    this.setAlert(null);
    this.storedValue = outcome.value;
    this.savedText = sentText;
    if (this.input.value === sentText && typeof outcome.value === "number") {
      this.showStoredValue(outcome.value); // "0,5" becomes "0.5"
    }
  }

  showError(message) {
    const retryButton = createButton("retry", "Retry", () => this.saveChanges({ force: true }));
    this.setAlert("save-error", `${this.label} not saved. ${message}`, retryButton);
  }

  showConflict(otherValue) {
    const keepMine = () => {
      this.storedValue = otherValue;
      this.saveChanges({ force: true });
    };
    const useTheirs = () => {
      this.showStoredValue(otherValue);
      this.setAlert(null);
    };
    this.setAlert(
      "conflict",
      `${this.label} not saved: another marker has changed this field.`,
      createElement("p", "caption", "Theirs"),
      createElement("pre", "their-value", otherValue ?? "(empty)"),
      createElement("p", "caption", "Yours"),
      createElement("pre", "my-value", this.input.value || "(empty)"),
      createButton("keep-mine", "Save mine", keepMine),
      createButton("use-theirs", "Keep theirs", useTheirs),
    );
  }

  setAlert(className, ...children) {
    this.alert?.remove();
    this.alert = className && createElement("div", `box failure unsaved ${className}`, "");
    if (this.alert) {
      this.alert.setAttribute("role", "alert");
      this.alert.append(...children);
      this.panel.querySelector(".alerts").append(this.alert);
    }
    this.input.setAttribute("aria-invalid", this.alert !== null);
    this.showStatus(this.panel.querySelector(".unsaved") ? "Not saved" : "");
    unsavedBanner.hidden = !document.querySelector(".unsaved");
  }
}

function scrollToUnsavedField() {
  document.querySelector(".unsaved")?.scrollIntoView({ block: "center" });
}

async function saveAllFields() {
  await Promise.all(fields.map((field) => field.saveChanges()));
  return !fields.some((field) => field.isUnsaved);
}

async function leaveAfterSaving(navigate) {
  if (await saveAllFields()) navigate();
  else scrollToUnsavedField();
}

const unsavedBanner = document.getElementById("unsaved-banner");
const fields = [...document.querySelectorAll("[data-field]")].map((input) => new Field(input));
unsavedBanner.onclick = scrollToUnsavedField;

for (const points of fields.filter((field) => field.input.dataset.field === "points")) {
  const { panel, input } = points;
  const extraCredit = fields.find((field) => field.input === panel.querySelector(".extra-credit"));
  panel.querySelector(".confirm-mark").onclick = () => points.saveText(input.value);
  panel.querySelector(".full-credit").onclick = (event) => {
    points.saveText(Number(event.target.dataset.points));
    input.focus();
  };
  panel.querySelector(".no-credit").onclick = () => {
    points.saveText(0);
    if (extraCredit.input.value) extraCredit.saveText("");
    input.focus();
  };
}

// Formgrader's Enter shortcut would take the key from buttons and from comments that Tab skips.
// A text input would take the arrow keys from the page.
document.querySelector(".content").addEventListener("keydown", (event) => {
  const isScoreInput = event.target.matches("input[data-field]");
  if (event.key === "Enter") {
    event.stopPropagation();
    if (isScoreInput) fields.find((field) => field.input === event.target).saveChanges();
  } else if (isScoreInput && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    window.scrollBy(0, event.key === "ArrowDown" ? 40 : -40);
  }
});

for (const link of document.querySelectorAll(".navbar a[href], .outdated a")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    leaveAfterSaving(() => window.location.assign(link.href));
  });
}
window.addEventListener("online", saveAllFields);
window.addEventListener("pagehide", saveAllFields); // closing a JupyterLab tab skips beforeunload
window.addEventListener("beforeunload", (event) => {
  if (fields.some((field) => field.isUnsaved)) {
    event.preventDefault();
    saveAllFields();
  }
});

// Formgrader's own views would save whole rows, edited or not.
formgrader.loadGrades = formgrader.loadComments = () => {};
formgrader.save = leaveAfterSaving;
// Formulas are MathML already, but formgrader waits for MathJax before it focuses a field.
window.MathJax = { Hub: { Startup: { signal: { Interest: (callback) => callback("End") } } } };
