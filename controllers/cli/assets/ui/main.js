// Follows the address and the fleet, and handles the keyboard.

import { h, morph } from './dom.js';
import { address, banners, header, pages } from './pages.js';

const RETRY_MS = 2000;
/** No watch tells of a change on a target. */
const DETAIL_MS = 10000;
const DETAIL_GAP_MS = 1000;

const main = document.getElementById('main');
let following = new AbortController();
let shownPage = null;

const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function ask(path, question, signal) {
  const response = await fetch(`api/${path}?${new URLSearchParams(question)}`, { signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function draw({ at, answer, detail, fault }) {
  const view = at.view ?? 'fleet';
  const page = answer?.loaded ? pages[view](answer.content, at, { ...answer, detail }) : null;
  const loading = fault ? null : h('p.empty', {}, 'Reading the fleet…');
  const content = h('div.page', {}, page ?? loading);
  for (const command of content.querySelectorAll('.command code')) command.append(answer.contextFlag);
  morph(document.getElementById('header'), h('div', {}, header(view, answer, fault)));
  morph(main, h('div', {}, h('div', {}, banners(answer, fault)), content));
  const title = main.querySelector('h1')?.textContent;
  document.title = `${answer?.waiting ? `(${answer.waiting}) ` : ''}${title ? `${title} · ` : ''}fitout`;
  const identity = address({ view, kind: at.kind, namespace: at.namespace, name: at.name });
  if (page && identity !== shownPage) {
    if (shownPage !== null) main.focus({ preventScroll: true });
    scrollTo(0, 0);
    shownPage = identity;
  }
}

/** A hidden page asks nothing: a browser has few connections to one host, and each question holds one. */
function follow() {
  following.abort();
  following = new AbortController();
  if (document.hidden) return;
  const state = { at: route() };
  followView(state, following.signal);
  if (state.at.view === 'object') followDetail(state, following.signal);
}

async function followView(state, signal) {
  while (!signal.aborted) {
    const after = state.answer && !state.fault ? { after: state.answer.edition } : {};
    try {
      state.answer = await ask('view', { ...state.at, ...after }, signal);
      state.fault = null;
    } catch (error) {
      state.fault = error instanceof TypeError ? 'fitout ui has stopped, so this page may be out of date.' : error.message;
    }
    if (!signal.aborted) draw(state);
    if (state.fault) await sleep(RETRY_MS);
  }
}

async function followDetail(state, signal) {
  const version = () => JSON.stringify(state.answer?.content);
  while (!signal.aborted) {
    const asked = version();
    state.detail = await ask('detail', state.at, signal).catch(() => state.detail);
    if (state.answer && !signal.aborted) draw(state);
    const due = performance.now() + DETAIL_MS;
    do await sleep(DETAIL_GAP_MS);
    while (!signal.aborted && version() === asked && performance.now() < due);
  }
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  const said = await navigator.clipboard.writeText(code.textContent).then(() => 'Copied', () => 'Selected');
  button.textContent = said;
  document.getElementById('said').textContent = `${said}: ${code.textContent}`;
  setTimeout(() => (button.textContent = 'Copy'), 1500);
}

/** Moves to the nearest link in the matrix in that direction. */
function step(cell, [down, right]) {
  const rows = cell.closest('tbody').rows;
  let [row, column] = [cell.parentElement.sectionRowIndex, cell.cellIndex];
  while ((cell = rows[(row += down)]?.cells[(column += right)])) {
    const link = cell.querySelector('a');
    if (link) return link.focus();
  }
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [cell, search] = [event.target.closest('.matrix tbody :is(th, td)'), document.getElementById('search')];
  if (cell && ARROWS[event.key]) {
    event.preventDefault();
    step(cell, ARROWS[event.key]);
  } else if (event.key === '/' && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
addEventListener('click', ({ target }) => {
  if (target.matches('button.copy')) copy(target);
  if (target.id === 'skip') main.focus();
});
addEventListener('input', ({ target }) => {
  history.replaceState(null, '', address({ ...route(), q: target.value, page: null, columns: null }));
  follow();
});
addEventListener('hashchange', follow);
document.addEventListener('visibilitychange', follow);
follow();
