// Draws the state. Only HTML that the server has sanitized is assigned to innerHTML.

const PREVIEW_DELAY_MS = 150;
const preview = { comment: "", timer: null };
let renderedItems = "";

function getElement(id) {
  return document.getElementById(id);
}

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function showMessage(id, text) {
  Object.assign(getElement(id), { textContent: text, hidden: !text });
}

function formatPoints(points) {
  return points === null ? "none" : String(Number(points.toFixed(2)));
}

// The rubric's items, and those that have left it but that this answer has.
function listItems() {
  const ids = [...(state.answer?.decision.item_ids ?? []), ...(getDecision().item_ids ?? [])];
  return state.rubric.items.filter((item) => !item.is_retired || ids.includes(item.id));
}

// The points, null for no mark, or NaN for typed points that the server would refuse.
function computePoints({ item_ids, points }) {
  const { items, base_points, max_points } = state.rubric;
  if (points.trim()) {
    const value = /^(\d+\.?|\d*(\.\d+|,\d\d?))$/.test(points.trim()) ? Number(points.replace(",", ".")) : NaN;
    return value <= max_points ? value : NaN;
  }
  if (!item_ids) return null;
  const total = items.reduce((sum, item) => sum + item.points * item_ids.includes(item.id), base_points);
  return Math.min(Math.max(total, 0), max_points);
}

function describeDecision(decision) {
  const numbers = state.rubric.items.flatMap((item, index) => (decision.item_ids?.includes(item.id) ? [index + 1] : []));
  const items = numbers.length ? `, items ${numbers.join(" ")}` : "";
  return `Points: ${formatPoints(computePoints(decision))}${items}\n${decision.comment}`.trim();
}

function renderAnswer() {
  const { answer, question, showsNames } = state;
  const links = (answer?.files ?? []).map((name) => {
    const query = new URLSearchParams({ question, answer_id: answer.id, name, shows_names: showsNames });
    return createElement("a", { href: `file?${query}`, target: "_blank", rel: "noopener" }, name);
  });
  getElement("files").replaceChildren(...links);
  getElement("answer").innerHTML = answer?.html ?? "";
  getElement("work").scrollTop = 0;
  getElement("work").focus();
  showMessage("refusal", "");
  renderPage();
}

function renderPage() {
  renderProgress();
  renderStatus();
  renderDecision();
  const isUnsaved = ([id, draft]) => !state.savingIds.has(id) && (draft.error || id !== state.answer?.id);
  const [first, ...others] = [...state.drafts].filter(isUnsaved).map(([, draft]) => draft);
  const count = others.length ? ` and ${others.length} more` : "";
  getElement("unsaved").hidden = !first;
  getElement("unsaved").firstChild.textContent = first ? `Not saved: ${first.title}${count}. ${first.error ?? ""}` : "";
}

function renderProgress() {
  const { questions, otherMarkers } = state;
  const select = getElement("questions");
  const labels = questions.map((q) => `${q.title} (${q.answer_count - q.done_count} left)`);
  if (labels.join() !== [...select.options].map((option) => option.textContent).join()) {
    select.replaceChildren(...questions.map((question, index) => new Option(labels[index], question.key)));
  }
  select.value = state.question;
  const { done_count = 0, answer_count = 0 } = questions.find(({ key }) => key === state.question) ?? {};
  Object.assign(getElement("progress"), { max: answer_count || 1, value: done_count });
  getElement("progress-text").textContent = `${done_count} of ${answer_count}`;
  getElement("other-markers").textContent = otherMarkers.length ? `with ${otherMarkers.join(", ")}` : "";
  Object.assign(getElement("marker"), { textContent: settings.marker, disabled: settings.hasAccount });
}

function listQueueNotices() {
  const { questions, skippedIds, otherMarkers } = state;
  const isOpen = (question) => question.done_count < question.answer_count;
  return [
    skippedIds.size && `Skipped: ${skippedIds.size}. Press Enter to return to them.`,
    otherMarkers.length && `Answers are still open with ${otherMarkers.join(", ")}.`,
    questions.some((q) => isOpen(q) && q.key !== state.question) && !skippedIds.size && "Press Enter for the next question.",
    !questions.some(isOpen) && "All questions are marked. Run coursekit feedback to update the students' pages.",
    questions.some((q) => q.key === state.question && !q.answer_count) && "This question has no answers yet: run coursekit grade.",
  ];
}

function renderStatus() {
  const { answer, isLoading } = state;
  getElement("title").textContent = answer?.title ?? (isLoading ? "Loading" : "No answer is waiting for you");
  const [status, style] = getDraft() ? ["Not saved yet", "warning"]
    : answer?.is_stale ? ["Changed", "failure"]
    : answer?.is_marked ? ["Marked", "success"] : [answer?.is_blank ? "Blank" : "To mark", "partial"];
  Object.assign(getElement("status"), { textContent: status, className: `badge ${style}`, hidden: !answer });
  const notices = !answer ? (isLoading ? [] : listQueueNotices()) : [
    answer.is_stale && "This answer has changed since it was marked. Enter confirms the mark.",
    !answer.is_graded && "The latest submission has no mark. This is the student's earlier work.",
    answer.is_blank && !answer.is_marked && "The question is unanswered, and has an automatic zero.",
    answer.extra_credit && `It also has ${formatPoints(answer.extra_credit)} of extra credit, from formgrader.`,
  ];
  const className = answer ? "box warning" : "box";
  getElement("notices").replaceChildren(...notices.filter(Boolean).map((text) => createElement("p", { className }, text)));
  const entries = (answer?.history ?? []).toReversed().map((change) => {
    const time = new Date(change.timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const values = `${formatPoints(change.old_value)} → ${formatPoints(change.new_value)}`;
    return createElement("p", {}, `${time}, ${change.author || change.source}: ${values}. ${change.reason}`);
  });
  getElement("history").replaceChildren(...entries);
}

function createItemButton(item, index) {
  const text = createElement("span", { innerHTML: item.html }, item.is_retired ? "(no longer in the guide)" : "");
  const points = createElement("b", {}, (item.points > 0 ? "+" : "") + formatPoints(item.points));
  const properties = { type: "button", className: `item${item.points < 0 ? " negative" : ""}`, onclick: () => toggleItem(index) };
  return createElement("button", properties, createElement("kbd", { hidden: index > 8 }, index + 1), text, points);
}

function renderDecision() {
  const [decision, items, theirs] = [getDecision(), listItems(), getDraft()?.theirs];
  const signature = JSON.stringify(items.map(({ html, points, is_retired }) => [html, points, is_retired]));
  if (signature !== renderedItems) getElement("items").replaceChildren(...items.map(createItemButton));
  renderedItems = signature;
  items.forEach(({ id }, index) => {
    getElement("items").children[index].setAttribute("aria-pressed", Boolean(decision.item_ids?.includes(id)));
  });
  const points = computePoints(decision);
  const maximum = createElement("small", {}, ` of ${state.rubric.max_points ?? ""}${decision.points && items.length ? ", typed" : ""}`);
  getElement("total").replaceChildren(Number.isFinite(points) ? formatPoints(points) : "–", maximum);
  getElement("fields").disabled = !state.answer;
  for (const name of ["points", "comment"]) {
    if (getElement(name).value !== decision[name]) getElement(name).value = decision[name];
  }
  getElement("conflict").hidden = !theirs;
  getElement("their-decision").textContent = theirs ? describeDecision(theirs) : "";
  getElement("my-decision").textContent = describeDecision(decision);
  renderPreview(decision.comment);
}

function renderPreview(comment) {
  if (comment === preview.comment) return;
  preview.comment = comment;
  clearTimeout(preview.timer);
  if (!comment || document.activeElement !== getElement("comment")) getElement("preview").hidden = true;
  if (!comment) return;
  preview.timer = setTimeout(async () => {
    const { html } = await sendRequest("preview", { decision: { comment } }).catch(() => ({}));
    if (comment === preview.comment) Object.assign(getElement("preview"), { innerHTML: html ?? "", hidden: !html });
  }, PREVIEW_DELAY_MS);
}
