// The keys, the buttons that stand for them, and the dialogs.

const HEARTBEAT_INTERVAL_MS = 10000;
const IDLE_TIMEOUT_MS = 600000; // after it, the leases of an abandoned tab expire
let lastInputTime = Date.now();

// Resolves to the dialog's form, or to null if it is cancelled.
function openDialog(id) {
  const dialog = getElement(id);
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector("input")?.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "ok" ? dialog.querySelector("form") : null);
  });
}

async function askForName() {
  const name = (await openDialog("name-dialog"))?.elements.text.value.trim().replace(/\s+/g, " ");
  if (!name) return settings.marker || askForName();
  const attributes = `path=${settings.baseUrl}; max-age=31536000; SameSite=Lax`;
  document.cookie = `${settings.markerCookie}=${encodeURIComponent(name)}; ${attributes}`;
  return name;
}

function toggleItem(index) {
  const id = listItems()[index]?.id;
  const ids = getDecision().item_ids ?? [];
  if (id) selectItems(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
}

function selectItems(ids) {
  editDecision({ item_ids: ids.filter((id) => state.rubric.items.some((item) => item.id === id)), points: "" });
}

function selectExtreme(isFull) {
  const ids = listItems().filter((item) => isFull && item.points > 0 && !item.is_retired).map(({ id }) => id);
  const { max_points } = state.rubric;
  const isReached = listItems().length && (!isFull || computePoints({ item_ids: ids, points: "" }) > max_points - 1e-6);
  if (isReached) selectItems(ids);
  else editDecision({ points: String(isFull ? max_points : 0) });
}

async function submitAnswer() {
  const { answer } = state;
  if (!answer) return state.isLoading || continueQueue();
  const decision = getDecision();
  const points = computePoints(decision);
  if (!getDraft() && !answer.is_stale && (answer.is_marked || answer.is_blank)) return showNextAnswer();
  if (getDraft()?.theirs) return showMessage("refusal", "Choose between the two marks above.");
  if (points === null) return showMessage("refusal", "No mark yet: select items, press 0 for none, or type points.");
  if (Number.isNaN(points)) {
    return showMessage("refusal", `${decision.points} is not valid: type a number from 0 to ${state.rubric.max_points}, such as 0.5.`);
  }
  const draft = createDraft(decision);
  if (answer.is_marked && !answer.is_stale && !hasSameMark(decision, answer.decision)) {
    const form = await openDialog("reason-dialog");
    if (!form) return;
    draft.request.reason = form.elements.text.value;
  }
  showMessage("outdated", "");
  saveDraft(draft);
  showNextAnswer();
}

function continueQueue() {
  const isOpen = (question) => question.key !== state.question && question.done_count < question.answer_count;
  const next = state.skippedIds.size ? state.question : state.questions.find(isOpen)?.key;
  if (next) openQuestion(next);
}

function overwriteConflict() {
  const draft = getDraft();
  if (!draft?.theirs) return;
  state.answer.decision = draft.theirs;
  storeDraft({ title: draft.title, request: { ...draft.request, previous: draft.theirs } });
  renderPage();
  submitAnswer();
}

function discardDraft() {
  if (!getDraft() || state.savingIds.has(state.answer.id)) return;
  deleteDraft(state.answer.id);
  reloadAnswer();
}

function reloadAnswer() {
  if (state.answer) openAnswer(state.answer.id, { isNewVisit: false });
}

function retrySaves() {
  for (const [id, draft] of state.drafts) {
    if (draft.error && !draft.theirs && !state.savingIds.has(id)) saveDraft(draft);
  }
  enqueueTask(renewLeases);
}

function showUnsavedAnswer() {
  const { request } = [...state.drafts.values()].find((draft) => draft !== getDraft()) ?? {};
  if (request?.question === state.question) openAnswer(request.answer_id);
  else if (request) openQuestion(request.question, request.answer_id);
}

function moveInHistory(step) {
  const id = state.visitedIds[state.visitIndex + step];
  if (id) {
    state.visitIndex += step;
    openAnswer(id, { isNewVisit: false });
  } else if (step > 0 && state.answer) {
    if (state.leased.some((answer) => answer.id === state.answer.id)) state.skippedIds.add(state.answer.id);
    showNextAnswer();
  }
}

function changeQuestion(step) {
  const question = state.questions[state.questions.findIndex(({ key }) => key === state.question) + step];
  if (question) openQuestion(question.key);
}

function toggleWholeNotebook() {
  const { answer } = state;
  enqueueTask(async () => {
    const html = answer && (state.isWholeNotebook ? answer : await fetchAnswer(answer.id, true)).html;
    if (!answer || answer !== state.answer) return;
    state.isWholeNotebook = !state.isWholeNotebook;
    getElement("answer").innerHTML = html;
  });
}

async function chooseAnswer() {
  let answers = [];
  await enqueueTask(async () => ({ answers } = await sendRequest("list")));
  const { filter, answer: select } = getElement("list-dialog").querySelector("form").elements;
  const options = answers.map(({ id, title, points, is_pending, marker }) => {
    const status = points === null ? "to mark" : `${formatPoints(points)} points${is_pending ? ", changed" : ""}`;
    return new Option([title, status, marker].filter(Boolean).join(" · "), id);
  });
  filter.oninput = () => {
    select.replaceChildren(...options.filter(({ text }) => text.toLowerCase().includes(filter.value.toLowerCase())));
    select.selectedIndex = 0;
  };
  filter.onkeydown = ({ key }) => {
    if (key === "ArrowDown") select.focus();
  };
  select.ondblclick = () => getElement("list-dialog").close("ok");
  filter.value = "";
  filter.oninput();
  if (await openDialog("list-dialog")) openAnswer(select.value);
}

// A row of the rubric editor, and a function that returns its edit, or null if it is unchanged.
function createEditorRow(item) {
  const createInput = (ariaLabel, value, placeholder) =>
    createElement("input", { ariaLabel, defaultValue: value ?? "", placeholder, disabled: item.is_retired, autocomplete: "off" });
  const [text, points] = [createInput("Item", item.text, "New item"), createInput("Points", item.points, "Points")];
  const replacements = state.rubric.items.flatMap((other, index) =>
    other === item || other.is_retired ? [] : [new Option(`Replace with ${index + 1}`, `:${other.id}`)]);
  const removal = createElement("select", { ariaLabel: "Removal", hidden: !item.id || item.is_in_guide },
    new Option("Keep", ""), new Option("Remove", ":"), ...replacements);
  const cells = [text, points, item.answer_count ?? "", removal].map((child) => createElement("td", {}, child));
  const readChange = (input) => (input.value === input.defaultValue ? null : input.value);
  const readEdit = () => {
    if (removal.value) return { id: item.id, is_removed: true, replacement_id: removal.value.slice(1) || null };
    if (readChange(text) === null && readChange(points) === null) return null;
    return item.id ? { id: item.id, text: readChange(text), points: readChange(points) } : { text: text.value, points: points.value };
  };
  return { row: createElement("tr", {}, ...cells), text, readEdit };
}

function openRubricEditor() {
  const dialog = getElement("rubric-dialog");
  const [form, alert] = [dialog.querySelector("form"), dialog.querySelector("[role=alert]")];
  const rows = [...state.rubric.items, {}].map(createEditorRow);
  dialog.querySelector("tbody").replaceChildren(...rows.map(({ row }) => row));
  form.reset();
  alert.hidden = true;
  form.onsubmit = (event) => {
    event.preventDefault();
    const edits = rows.map((row) => row.readEdit()).filter(Boolean);
    enqueueTask(async () => {
      try {
        Object.assign(state, await sendRequest("rubric", { edits, reason: form.elements.reason.value }));
        dialog.close();
        reloadAnswer();
      } catch (error) {
        Object.assign(alert, { textContent: error.message, hidden: false });
      }
    });
  };
  dialog.showModal();
  rows.at(-1).text.focus();
}

const COMMANDS = {
  Enter: submitAnswer,
  ArrowLeft: () => moveInHistory(-1),
  ArrowRight: () => moveInHistory(1),
  "[": () => changeQuestion(-1),
  "]": () => changeQuestion(1),
  "?": () => openDialog("help-dialog"),
  0: () => selectExtreme(false),
  a: () => selectExtreme(true),
  c: () => getElement("comment").focus(),
  e: openRubricEditor,
  l: chooseAnswer,
  m: overwriteConflict,
  n: () => {
    state.showsNames = !state.showsNames;
    reloadAnswer();
  },
  p: () => {
    getElement("points").focus();
    getElement("points").select();
  },
  r: retrySaves,
  s: showUnsavedAnswer,
  u: discardDraft,
  w: toggleWholeNotebook,
};

function handleKey(event) {
  const { key, target } = event;
  lastInputTime = Date.now();
  if (document.querySelector("dialog[open]") || event.isComposing) return;
  const hasModifier = (event.ctrlKey && !event.altKey) || event.metaKey || (event.altKey && !"[]".includes(key));
  // On a French keyboard, the digit keys give other characters.
  const digit = /^\d$/.test(key) ? key : !COMMANDS[key] && event.code.match(/^Digit(\d)$/)?.[1];
  let command;
  if (target.matches("input, textarea, select")) {
    if (key === "Escape") command = () => getElement("work").focus();
    if (key === "Enter" && (hasModifier || target.id === "points")) command = submitAnswer;
    if (target.id === "points" && ["ArrowDown", "ArrowUp"].includes(key)) {
      command = () => getElement("work").scrollBy(0, key === "ArrowDown" ? 40 : -40);
    }
  } else if (key === "Enter") {
    command = target.matches("a, summary, [data-key], #marker") ? null : submitAnswer;
  } else if (hasModifier) {
    return;
  } else if (digit && !listItems().length) {
    return COMMANDS.p(); // the key's default action then types the digit
  } else {
    command = Number(digit) ? () => toggleItem(digit - 1) : COMMANDS[digit || key] ?? COMMANDS[key.toLowerCase()];
  }
  if (!command) return;
  event.preventDefault();
  if (!event.repeat) command();
}

async function startPage() {
  settings.marker ||= await askForName();
  restoreDrafts();
  await openQuestion(decodeURIComponent(location.hash.slice(1)));
  if (!state.question && location.hash) openQuestion("");
  setInterval(() => Date.now() - lastInputTime < IDLE_TIMEOUT_MS && enqueueTask(renewLeases), HEARTBEAT_INTERVAL_MS);
}

document.addEventListener("keydown", handleKey);
document.addEventListener("click", ({ target, detail }) => {
  lastInputTime = Date.now();
  target.closest(".close")?.closest("dialog").close();
  const command = COMMANDS[target.closest("[data-key]")?.dataset.key];
  // After a mouse click, Enter must save, and not repeat the button.
  if (detail && (command || target.closest("summary"))) getElement("work").focus();
  command?.();
});
for (const name of ["points", "comment"]) {
  getElement(name).oninput = ({ target }) => editDecision({ [name]: target.value });
}
getElement("questions").onchange = ({ target }) => openQuestion(target.value);
getElement("marker").onclick = async () => (await askForName()) === settings.marker || location.reload();
window.addEventListener("online", retrySaves);
window.addEventListener("beforeunload", (event) => state.drafts.size && event.preventDefault());
startPage();
