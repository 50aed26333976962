// The page's state, and its exchange with the server. The next answer is prefetched and a mark is
// saved in the background, so no key waits for the network. A draft stays in localStorage until
// the server has stored it.

const REQUEST_TIMEOUT_MS = 20000;
const DRAFT_PREFIX = `coursekit:${location.pathname}:`;

const state = {
  question: "",
  questions: [],
  rubric: { items: [] },
  otherMarkers: [],
  answer: null, // the one on display
  isLoading: true,
  isWholeNotebook: false,
  showsNames: false,
  leased: [], // loaded answers that the server has assigned to this marker
  skippedIds: new Set(),
  visitedIds: [],
  visitIndex: -1,
  drafts: new Map(), // by answer id
  savingIds: new Set(),
  queue: Promise.resolve(),
};

async function sendRequest(action, parameters = {}) {
  const response = await fetch(action, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-XSRFToken": settings.xsrfToken },
    body: JSON.stringify({ question: state.question, shows_names: state.showsNames, ...parameters }),
    redirect: "error",
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The server did not respond.");
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new Error(body?.message ?? `The server responded with status ${response.status}: reload the page.`);
}

// Tasks run one at a time, so that a lease request sees the saves before it.
function enqueueTask(task) {
  state.queue = state.queue.then(task).then(() => "", (error) => error.message).then((message) => {
    showMessage("request-error", message);
    renderPage();
  });
  return state.queue;
}

function getDraftKey(id) {
  return `${DRAFT_PREFIX}${settings.marker}:${id}`;
}

function restoreDrafts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(getDraftKey("")));
  const drafts = keys.map((key) => JSON.parse(localStorage[key]));
  state.drafts = new Map(drafts.map((draft) => [draft.request.answer_id, draft]));
}

function storeDraft(draft) {
  state.drafts.set(draft.request.answer_id, draft);
  localStorage.setItem(getDraftKey(draft.request.answer_id), JSON.stringify(draft));
}

function deleteDraft(id) {
  state.drafts.delete(id);
  localStorage.removeItem(getDraftKey(id));
}

function getDraft() {
  return state.drafts.get(state.answer?.id);
}

function getDecision() {
  return getDraft()?.request.decision ?? state.answer?.decision ?? { item_ids: null, points: "", comment: "" };
}

function hasSameMark(first, second) {
  const serializeMark = ({ item_ids, points }) => JSON.stringify([item_ids?.toSorted(), points]);
  return serializeMark(first) === serializeMark(second);
}

function createDraft(decision) {
  const { id, title, work_version, decision: previous } = state.answer;
  const request = { question: state.question, answer_id: id, previous, work_version };
  const draft = getDraft();
  return { ...draft, title, request: { ...request, ...draft?.request, decision } };
}

function editDecision(changes) {
  if (!state.answer) return;
  const draft = createDraft({ ...getDecision(), ...changes });
  const { decision, previous } = draft.request;
  const isUnchanged = hasSameMark(decision, previous) && decision.comment === previous.comment;
  if (isUnchanged && !draft.error) deleteDraft(state.answer.id);
  else storeDraft(draft);
  showMessage("refusal", "");
  renderPage();
}

function saveDraft(draft) {
  const id = draft.request.answer_id;
  storeDraft(draft);
  state.savingIds.add(id);
  enqueueTask(async () => {
    const outcome = await sendRequest("save", draft.request).catch((error) => ({ error: error.message }));
    state.savingIds.delete(id);
    const latest = state.drafts.get(id); // the marker may have edited it meanwhile
    if (!outcome.error && state.answer?.id === id) Object.assign(state.answer, outcome);
    if (!outcome.is_saved) {
      const error = outcome.error ?? "Another marker has changed it.";
      if (latest) storeDraft({ ...latest, error, theirs: outcome.decision });
      return;
    }
    if (latest === draft) deleteDraft(id);
    else if (latest) storeDraft({ title: latest.title, request: { ...latest.request, previous: outcome.decision } });
    if (outcome.is_stale) {
      showMessage("outdated", `${draft.title} was resubmitted meanwhile. Your mark is saved and flagged, and the new work is in the queue.`);
    }
  });
}

function fetchAnswer(id, is_whole_notebook = false) {
  return sendRequest("answer", { answer_id: id, is_whole_notebook });
}

function showAnswer(answer, { isNewVisit = true } = {}) {
  Object.assign(state, { answer, isLoading: false, isWholeNotebook: false });
  state.skippedIds.delete(answer?.id);
  if (isNewVisit) {
    state.visitedIds = state.visitedIds.filter((id) => id !== answer?.id);
    state.visitIndex = state.visitedIds.length;
    if (answer) state.visitedIds.push(answer.id);
  }
  renderAnswer();
}

// `isProvisional`: the answer on display came from the queue, and may have gone to another marker.
async function renewLeases({ isProvisional = false } = {}) {
  const shown = state.answer;
  const submitted = [...state.drafts].filter(([id, draft]) => draft.error || state.savingIds.has(id));
  const skipped_ids = [...state.skippedIds, ...submitted.map(([id]) => id)].filter((id) => id !== shown?.id);
  const response = await sendRequest("lease", { answer_id: shown?.id ?? "", skipped_ids });
  Object.assign(state, { rubric: response.rubric, questions: response.questions, otherMarkers: response.other_markers });
  const loaded = [shown, ...state.leased];
  const leased = await Promise.all(response.answer_ids.map((id) => loaded.find((a) => a?.id === id) ?? fetchAnswer(id)));
  // The marker may have moved on during these requests.
  const isOpen = ({ id }) => !state.savingIds.has(id) && !state.skippedIds.has(id);
  state.leased = leased.filter(isOpen);
  const isLost = isProvisional && state.answer === shown && !getDraft() && !leased.includes(shown);
  if (isLost && shown) state.visitedIds.pop();
  if (state.leased.length ? !state.answer || isLost : isLost) showAnswer(state.leased[0] ?? null);
}

function showNextAnswer() {
  state.leased = state.leased.filter(({ id }) => id !== state.answer?.id);
  const next = state.leased[0] ?? null;
  showAnswer(next);
  state.isLoading = !next;
  renderPage();
  enqueueTask(() => renewLeases({ isProvisional: state.answer === next }));
}

function openAnswer(id, options) {
  showAnswer(null, { isNewVisit: false });
  state.isLoading = true;
  renderPage();
  return enqueueTask(async () => {
    state.leased = [];
    showAnswer(await fetchAnswer(id), options);
    await renewLeases();
  });
}

function openQuestion(key, answerId) {
  return enqueueTask(async () => {
    const { question, html, rubric, questions } = await sendRequest("question", { question: key });
    Object.assign(state, { question, rubric, questions, leased: [], skippedIds: new Set(), visitedIds: [] });
    history.replaceState(null, "", `./#${encodeURIComponent(question)}`); // also drops a token
    getElement("question").innerHTML = html;
    showAnswer(answerId ? await fetchAnswer(answerId) : null);
    state.isLoading = !answerId;
    renderPage();
    await renewLeases({ isProvisional: !answerId });
  });
}
