// What each address shows. Every function goes from the server's answer to elements.

import { h } from './dom.js';

/** The icon and the tone of each state of a cluster, an object, a wave or a revision. */
const LOOKS = new Map(Object.entries({
  'ready good': 'Ready Done Passed',
  'stalled bad': 'Stalled Failed RollbackFailed Unproven Warning',
  'unreachable bad': 'Unreachable ClusterLost',
  'back bad': 'RolledBack RollingBack Undone',
  'behind warn': 'Behind Soaking',
  'busy warn': 'Reconciling Updating InProgress',
  'empty warn': 'Missing',
  'leaving warn': 'Leaving DeletionHeld',
  'person warn': 'AwaitingApproval',
  'frozen cold': 'Frozen',
  'paused cold': 'Suspended',
  'locked plain': 'Unread',
}).flatMap(([look, states]) => states.split(' ').map((state) => [state, look.split(' ')])));

const look = (state) => LOOKS.get(state) ?? ['empty', 'plain'];
const words = (state) => state.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
const number = (value) => value.toLocaleString('en');
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** Every link is made here, so none can lead away from the page. */
export const address = (at) => `#${new URLSearchParams(Object.entries(at).filter(([, value]) => value))}`;
const objectAddress = ({ apiVersion, kind, namespace, name }) => address({ view: 'object', apiVersion, kind, namespace, name });
const clusterAddress = ({ namespace, name }) => address({ view: 'cluster', namespace, name });

const icon = (state) => h('svg.icon', { 'aria-hidden': true }, h('use', { href: `#i-${look(state)[0]}` }));
const badge = (state) => h(`span.badge.${look(state)[1]}`, {}, icon(state), words(state));
const objectLink = (object) => h('a', { href: objectAddress(object) }, h('span.kind', {}, `${object.kind}/`), object.name);
const clusterLink = (cluster) => h('a', { href: clusterAddress(cluster) }, cluster.name);
const mono = (text) => (text ? h('code', {}, text) : h('span.faint', {}, '–'));
const message = (text) => (text ? h('p.message', {}, text) : null);
const notes = (list) => list.map((note) => h('p.note', {}, h('b', {}, 'Note '), note));
const empty = (text) => h('p.empty', {}, text);
const section = (title, ...content) => h('section', {}, h('h2', {}, title), content);
const time = (at) => (at ? h('time', { datetime: at }, new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'medium' })) : '');
const command = (text) => (text ? h('div.command', {}, h('code', {}, text), h('button.copy', { 'aria-label': `Copy ${text}` }, 'Copy')) : null);
const facts = (pairs) => h('dl', {}, pairs.filter(([, value]) => value).map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
const heading = (above, title, ...beside) => h('div.heading', {}, above && h('p.above', {}, above), h('h1', {}, title), beside);
const search = (at, hint) => h('input', { id: 'search', type: 'search', value: at.q ?? '', placeholder: hint, 'aria-label': hint, 'aria-keyshortcuts': '/', autocomplete: 'off', spellcheck: 'false' });

function table(headings, rows) {
  const head = h('thead', {}, h('tr', {}, headings.map((text) => h('th', { scope: 'col' }, text))));
  return h('div.card.scroll', {}, h('table', {}, head, h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)))))));
}

function pager({ page, size, total }, at, things, key = 'page') {
  if (total <= size) return null;
  const turn = (to, text) => h('a.button', to >= 0 && to * size < total ? { href: address({ ...at, [key]: to }) } : { 'aria-disabled': true }, text);
  const range = `${things} ${number(page * size + 1)}–${number(Math.min(total, (page + 1) * size))} of ${number(total)}`;
  return h('nav.pager', { 'aria-label': `Pages of ${things}` }, h('span', {}, range), turn(page - 1, 'Previous'), turn(page + 1, 'Next'));
}

export function header(view, answer, fault) {
  const tab = (name, text, ...more) => h('a', { href: address({ view: name }), 'aria-current': name === view && 'page' }, text, more);
  const isLive = !fault && Object.keys(answer?.faults ?? {}).length === 0;
  return [
    h('span.brand', {}, h('img', { src: 'icon.svg', alt: '', width: 24, height: 24 }), 'fitout'),
    h('nav', { 'aria-label': 'Pages' },
      tab('fleet', 'Fleet'), tab('rollouts', 'Roll-outs'), tab('objects', 'Objects'),
      tab('waiting', 'Needs you', answer?.waiting > 0 && h('span.count', {}, number(answer.waiting)))),
    h('span.context', {}, answer?.context),
    h(`span.live.${isLive ? 'good' : 'bad'}`, {}, isLive ? 'Live' : fault ? 'Disconnected' : 'Incomplete'),
  ];
}

export function banners(answer, fault) {
  const faults = Object.entries(answer?.faults ?? {});
  const kinds = faults.map(([kind]) => kind).join(', ');
  const text = fault ?? (faults.length > 0 && `Missing or out of date: ${kinds}. The cause: ${faults[0][1]}`);
  return text && h('p.banner.bad', { role: 'alert' }, icon('Stalled'), text);
}

function waitingCard({ object, what, need, cause, command: remedy, others }) {
  return h(`li.card.waiting.${look(need)[1]}`, {},
    h('h3', {}, icon(need), h('span', {}, objectLink(object), ` ${what}`, others > 0 && `, like ${number(others)} more`)),
    message(cause), command(remedy));
}

function cell(it, cluster, attributes) {
  const lag = it.behind && it.next && h('span.wanted', {}, h('span.unseen', {}, 'behind'), h('span', { 'aria-hidden': true }, '→'), ` ${it.next}`);
  return h(`a.cell.${look(it.state)[1]}`, { href: it.object ? objectAddress(it.object) : clusterAddress(cluster), ...attributes },
    h('span.version', {}, it.runs ?? '–', lag), h('span.state', {}, icon(it.state), words(it.state)));
}

function fleet({ rows, columns, states, waiting, error }, at, answer) {
  const total = states.reduce((sum, [, many]) => sum + many, 0);
  const chip = (state, ...content) => h('a.chip', { href: address({ ...at, state, page: null }), 'aria-current': (at.state ?? null) === state && 'true' }, content);
  const row = (cluster) => h('tr', {},
    h('th', { scope: 'row' }, clusterLink(cluster),
      h('span.under', {}, cluster.state === 'Ready' ? null : badge(cluster.state), cluster.kubernetesVersion)),
    cluster.cells.map((cells) => h('td', {}, cells.length ? cells.map((it) => cell(it, cluster, { tabindex: -1 })) : h('span.faint.none', {}, '–'))));
  const matrix = h('table.matrix', { 'aria-label': 'Components by cluster. The arrow keys move between cells.' },
    h('thead', {}, h('tr', {}, ['Cluster', ...columns.items].map((name) => h('th', { scope: 'col' }, name)))),
    h('tbody', {}, rows.items.map(row)));
  const more = answer.waiting - waiting.length;
  return [
    heading(null, 'Fleet', h('p.faint', {}, `${count(total, 'cluster')}, ${count(columns.total, 'component')}`)),
    h('div', {}, waiting.length > 0 && h('ul.brief', { 'aria-label': 'Needs you' }, waiting.map(waitingCard)),
      more > 0 && h('p.more', {}, h('a', { href: address({ view: 'waiting' }) }, `${number(more)} more need${more === 1 ? 's' : ''} you`))),
    h('div.tools', {},
      h('nav.chips', { 'aria-label': 'Clusters by their most pressing state' }, chip(null, 'All', h('b', {}, number(total))),
        states.map(([state, many]) => chip(state, h(`span.${look(state)[1]}.tint`, {}, icon(state)), words(state), h('b', {}, number(many))))),
      search(at, 'Cluster, component or tier=prod')),
    rows.total ? h('div.card.scroll', {}, matrix) : empty(error ?? (at.q || at.state ? 'No cluster matches.' : 'No cluster is registered. Add one with: fitout cluster add NAME --context CONTEXT')),
    h('div.pagers', {}, pager(columns, at, 'Components', 'columns'), pager(rows, at, 'Clusters')),
  ];
}

function waiting(list, at) {
  return [
    heading(null, 'Needs you'),
    list.total ? h('ul.stack', {}, list.items.map(waitingCard)) : empty('Nothing waits for a person.'),
    pager(list, at, 'Items'),
  ];
}

function wave({ name, state, total, updated, ready, failed }, members) {
  const part = (tone, from, many) => h(`rect.${tone}`, { x: from, width: Math.max(many, 0), height: 1 });
  const bar = h('svg.bar', { viewBox: `0 0 ${total || 1} 1`, preserveAspectRatio: 'none', 'aria-hidden': true },
    part('warn', 0, updated), part('good', 0, ready), part('bad', total - failed, failed));
  const member = (it) => h('li', {}, h(`a.member.${look(it.cell.state)[1]}`, { href: it.cell.object ? objectAddress(it.cell.object) : clusterAddress(it) },
    icon(it.cell.state), h('b', {}, it.name), words(it.cell.state), mono(it.cell.runs)));
  const hidden = members ? members.total - members.items.length : 0;
  return h('li.wave', {}, h('h3', {}, name, badge(state)), bar,
    h('p.faint', {}, `${number(updated)} of ${number(total)} updated, ${number(ready)} ready${failed ? `, ${number(failed)} failed` : ''}`),
    members && h('ul.members', {}, members.items.map(member), hidden > 0 && h('li.faint', {}, `and ${number(hidden)} more`)));
}

function rollouts(list, at) {
  const card = (it) => h('li.card.padded', {},
    h('div.title', {}, h('h2', {}, h('a', { href: objectAddress(it.object) }, it.object.name)), badge(it.state),
      h('span.faint.end', {}, `${it.object.namespace} · `, mono(it.rollout.wantedRevision))),
    h('ol.waves', {}, it.waves.map((one) => wave(one))), message(it.message), command(it.command));
  return [heading(null, 'Roll-outs'), list.total ? h('ul.stack', {}, list.items.map(card)) : empty('There is no FleetRollout.'), pager(list, at, 'Roll-outs')];
}

function objects(list, at) {
  const row = (it) => [
    objectLink(it.object), it.object.namespace, it.cluster && clusterLink({ ...it.object, name: it.cluster }),
    mono(it.placement ? it.placement.runs.short : it.version), badge(it.placement?.state ?? it.state),
  ];
  return [
    heading(null, 'Objects', search(at, 'Kind, name or namespace')),
    list.total ? table(['Object', 'Namespace', 'Cluster', 'Version', 'State'], list.items.map(row)) : empty('No object matches.'),
    pager(list, at, 'Objects'),
  ];
}

function release({ short, revision }) {
  return short && [mono(short), revision && revision !== short && h('span.faint', {}, ` · revision ${revision}`)];
}

const versions = (it) => [
  ['Runs', release(it.runs) || (it.object ? 'unknown' : 'nothing')],
  ['Should run', it.shouldRun.short && [release(it.shouldRun), it.versionElsewhere && h('span.faint', {}, ` · ${it.versionElsewhere} elsewhere`)]],
  ['Wave', it.wave],
];

function cluster(row, at) {
  if (!row) return [heading('Cluster', at.name ?? ''), empty('There is no such cluster.')];
  const labels = Object.entries(row.labels).map(([key, value]) => h('a.label', { href: address({ q: `${key}=${value}` }) }, `${key}=${value}`));
  const registration = row.namespace && row.state !== 'Unknown' && objectLink({ apiVersion: 'fitout.dev/v1alpha1', kind: 'TargetCluster', ...row });
  const card = (it) => h('li.card.padded', {},
    h('div.title', {}, h('h3', {}, it.component), badge(it.state), h('span.end', {}, it.object && objectLink(it.object))),
    facts([...versions(it), ['Roll-out', it.rollout && objectLink(it.rollout)]]), message(it.waitsFor), command(it.command), notes(it.notes));
  return [
    heading(['Cluster', row.namespace].filter(Boolean).join(' · '), row.name, badge(row.state)),
    h('div', {}, row.namespace && h('div.card.padded', {},
      facts([['Kubernetes', row.kubernetesVersion && mono(row.kubernetesVersion)], ['Registration', registration], ['Labels', labels.length > 0 && labels]]),
      message(row.message), command(row.command), notes(row.notes))),
    section('Components', row.components.total ? h('ul.stack', {}, row.components.items.map(card)) : empty('No component is on it, and no roll-out selects it.')),
    pager(row.components, at, 'Components'),
  ];
}

function history(entries) {
  const row = (it) => [mono(it.revision), badge(String(it.outcome)), time(it.startedAt), [it.change, message(it.cause)]];
  return entries.length ? table(['Revision', 'Outcome', 'Began', 'Change'], entries.map(row)) : empty('No revision is on record.');
}

function read(part, nothing, show) {
  if (!part) return empty('Reading…');
  return part.error || !part.total ? empty(part.error ?? nothing) : show(part);
}

function object(it, at, { detail }) {
  if (!it) return [heading(at.kind, at.name ?? ''), empty('There is no such object.')];
  const { placement, rollout } = it;
  const own = rollout
    ? [['Should run', rollout.wantedRevision], ['Last good', rollout.goodRevision], ['Stopped', rollout.badRevision]].map(([name, revision]) => [name, revision && mono(revision)])
    : placement ? versions(placement) : [['Version', it.version && mono(it.version)]];
  const node = (node) => [
    node.fitout ? objectLink(node) : [h('span.kind', {}, `${node.kind}/`), node.name], node.namespace, node.cluster ?? 'hub',
    [badge(node.state), node.fitout ? h('div.excerpt', {}, message(node.message)) : message(node.message)],
  ];
  const event = (it) => [time(it.time), it.type === 'Warning' ? h('span.badge.bad', {}, icon('Warning'), it.reason) : it.reason, message(`${it.message}${it.count > 1 ? ` (${it.count} times)` : ''}`)];
  return [
    heading(`${it.object.kind} · ${it.object.namespace}`, it.object.name, badge(placement?.state ?? it.state)),
    h('div.card.padded', {},
      facts([...own, ['Cluster', it.cluster && clusterLink({ ...it.object, name: it.cluster })], ['Part of', it.parent && objectLink(it.parent)], ['Reason', it.reason]]),
      message(placement ? placement.waitsFor : it.message), command(placement ? placement.command : it.command), notes(it.notes)),
    it.waves.length > 0 && section('Waves', h('ol.waves.card.padded', {}, it.waves.map((one) => wave(one, Object.hasOwn(it.members, one.name) && it.members[one.name])))),
    rollout && section('History', history(rollout.history)),
    section('Tree', read(detail?.tree, 'It has applied nothing.', (tree) => [table(['Object', 'Namespace', 'Cluster', 'Health'], tree.items.map(node)), pager(tree, at, 'Objects')])),
    section('Events', read(detail?.events, 'It has no recent Events.', (events) => table(['When', 'Reason', 'Message'], events.items.map(event)))),
  ];
}

export const pages = { fleet, waiting, rollouts, objects, cluster, object };
