'use strict';
// Draws the report. Text from files reaches the page only as text nodes and attribute values.

const data = JSON.parse(document.getElementById('data').textContent);
const filterBox = document.getElementById('filter');
const redraws = [];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      node.addEventListener(name, value);
    } else if (value !== null) {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const faint = (...children) => html('p', {class: 'faint'}, ...children);

function time(ns) {
  if (!(ns > 0)) return '–';
  const [unit, size] = [['s', 1e9], ['ms', 1e6], ['µs', 1e3]].find(([, size]) => ns >= size) || ['ns', 1];
  const value = ns / size;
  return `${value >= 100 ? value.toFixed(0) : value.toPrecision(3)} ${unit}`;
}

const factor = (value) => value > 0 ? `${value.toFixed(2)}×` : '–';
const share = (value) => value > 0 ? value.toFixed(2) : '–';
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

function geometricMean(values) {
  const known = values.filter((value) => value > 0);
  return Math.exp(known.reduce((sum, value) => sum + Math.log(value), 0) / known.length);
}

function matches(...texts) {
  const text = texts.join(' ').toLowerCase();
  return filterBox.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

function choice(label, names, onChange) {
  return html('select', {'aria-label': label, change: onChange},
              names.map((name, i) => html('option', {value: i}, name)));
}

// `draw` gives the section's contents, and runs again when the filter changes.
function section(id, title, tools, draw) {
  const body = html('div', {});
  const redraw = () => body.replaceChildren(draw());
  document.querySelector('nav').append(html('a', {href: `#${id}`}, title));
  document.querySelector('main').append(
      html('section', {id}, html('div', {class: 'tools'}, html('h2', {}, title), tools), body));
  redraws.push(redraw);
  return redraw;
}

// Puts `items` into `holder` a page at a time, so that a long list costs no more than a short one.
function paged(frame, holder, items, pageSize, draw) {
  if (items.length === 0) return faint('Nothing matches the filter.');
  let shown = 0;
  const more = html('button', {class: 'more', click: showMore});
  function showMore() {
    fill(holder, {}, items.slice(shown, shown += pageSize).map(draw));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${items.length - shown} left)`;
  }
  showMore();
  return html('div', {}, frame, more);
}

function cards(items, draw) {
  const grid = html('div', {class: 'cards'});
  return paged(grid, grid, items, 12, draw);
}

// A column has a title, a class, a key to sort by and a cell. `order` outlives the table.
function sortedTable(columns, rows, order, redraw) {
  const key = (columns[order.column] || columns[0]).key;
  // What is not known goes last either way.
  const sorted = rows.slice().sort((a, b) => {
    const [x, y] = [key(a), key(b)];
    return !x - !y || (x < y ? -order.sign : x > y ? order.sign : 0);
  });
  const sortBy = (column, sign) => {
    Object.assign(order, {column, sign});
    redraw();
  };
  const headings = columns.map((column, i) => {
    const direction = i !== order.column ? null : order.sign > 0 ? 'ascending' : 'descending';
    const click = () => sortBy(i, direction === 'ascending' ? -1 : 1);
    return html('th', {class: column.kind, 'aria-sort': direction},
                column.key ? html('button', {click}, column.title) : column.title);
  });
  const orders = columns.flatMap((column, i) => column.key ? [[i, 1], [i, -1]] : []);
  const sorter = choice('Sort', orders.map(([i, sign]) => `Sort by ${columns[i].title} ${sign > 0 ? '▲' : '▼'}`),
                        () => sortBy(...orders[sorter.value]));
  sorter.className = 'sorter';
  sorter.value = orders.findIndex(([i, sign]) => i === order.column && sign === order.sign);
  const body = html('tbody', {});
  const table = html('table', {class: 'list'}, html('thead', {}, html('tr', {}, headings)), body);
  const drawRow = (row) => html('tr', {}, columns.map(
      (column) => html('td', {class: column.kind, 'data-label': column.title}, column.cell(row))));
  return html('div', {}, sorter, paged(html('div', {class: 'scroll'}, table), body, sorted, 1000, drawRow));
}

const setTitle = (set) => `${set.device}, ${set.origin}`;
const figureColumn = (title, field, format) =>
    ({title, kind: 'number', key: (row) => row[field], cell: (row) => format(row[field])});
const nameColumn = {title: 'case', kind: 'name', key: (row) => row.name, cell: (row) => row.name};
const roles = ['default', 'tuned', 'copy'];

function addSummary() {
  const figure = (text, label) => html('div', {}, html('b', {}, text), faint(label));
  const card = (set) => {
    const cases = set.cases.filter((row) => row.matches());
    const failed = cases.filter((row) => row.note.startsWith('failed')).length;
    return html('div', {class: 'card'}, html('h3', {}, set.device),
                faint(set.origin === 'results' ? 'from benchmark results' : 'from a tuning database'),
                html('div', {class: 'figures'}, figure(cases.length, 'cases'),
                     figure(factor(geometricMean(cases.map((row) => row.speedUp))), 'speed-up'),
                     figure(share(geometricMean(cases.map((row) => row.share))), 'share of copy'),
                     failed ? html('div', {class: 'bad'}, figure(failed, 'failed')) : []));
  };
  section('summary', 'Summary', faint('Geometric means. Share of copy is copy ÷ tuned, at most 1.'),
          () => cards(data.sets, card));
}

function addCases() {
  const bars = (row) => {
    const longest = Math.max(...roles.map((role) => row[role]));
    return roles.filter((role) => row[role] > 0).map(
        (role) => html('i', {class: role, style: `width:${100 * row[role] / longest}%`}));
  };
  const several = data.sets.length > 1;
  const columns = [
    {...nameColumn, cell: (row) => [row.name, several && picker.value === '0' ? faint(setTitle(row.set)) : '']},
    ...roles.map((role) => figureColumn(role, role, time)),
    {title: '', kind: 'bars', cell: bars},
    figureColumn('speed-up', 'speedUp', factor),
    figureColumn('share of copy', 'share', share),
    {title: 'launch', kind: 'faint', key: (row) => row.note + row.launch,
     cell: (row) => [row.launch, ' ', html('span', {class: 'bad'}, row.note)]},
  ];
  const order = {column: 0, sign: 1};
  const picker = choice('Device', ['All devices', ...data.sets.map(setTitle)], () => redraw());
  const legend = roles.map((role) => faint(html('i', {class: `key ${role}`}), role));
  const redraw = section('cases', 'Cases', [...legend, several ? picker : ''], () => {
    const sets = picker.value === '0' ? data.sets : [data.sets[picker.value - 1]];
    return sortedTable(columns, sets.flatMap((set) => set.cases).filter((row) => row.matches()), order, redraw);
  });
}

function addDevices() {
  const devices = [...new Set(data.sets.map((set) => set.device))];
  if (devices.length < 2) return;
  const byName = new Map();
  // A device's results come after its database, and so take its place.
  for (const set of data.sets) {
    for (const row of set.cases) {
      if (!byName.has(row.name)) byName.set(row.name, {name: row.name, on: new Map()});
      byName.get(row.name).on.set(set.device, row);
    }
  }
  const all = [...byName.values()];
  const shared = all.filter((row) => row.on.size > 1);
  const measures = [['tuned time', 'tuned', time, Math.min], ['share of copy', 'share', share, Math.max],
                    ['speed-up', 'speedUp', factor, Math.max]];
  const picker = choice('Figure', measures.map(([title]) => title), () => redraw());
  const order = {column: 0, sign: 1};
  const about = faint(shared.length ? 'Cases that two or more devices have.' : 'They have no case in common.');
  const redraw = section('devices', 'Devices', [about, picker], () => {
    const [, field, format, best] = measures[picker.value];
    const columns = devices.map((device) => {
      const key = (row) => row.on.has(device) ? row.on.get(device)[field] : 0;
      const wins = (row) => row.on.size > 1 &&
          key(row) === best(...[...row.on.values()].map((other) => other[field]).filter(Boolean));
      return {title: device, kind: 'number', key,
              cell: (row) => html('span', {class: wins(row) ? 'best' : null}, format(key(row)))};
    });
    const rows = (shared.length ? shared : all).filter((row) => [...row.on.values()].some((one) => one.matches()));
    return sortedTable([nameColumn, ...columns], rows, order, redraw);
  });
}

// From yellow through green to dark blue, so that it reads without colour vision too.
const heat = (level) => `hsl(${55 + 190 * level} ${90 - 45 * level}% ${68 - 42 * level}%)`;

function heatMap(map) {
  const best = map.winner.ns;
  const slowest = map.rows.reduce(
      (most, row) => Math.max(most, ...row.cells.map((cell) => cell ? cell.ns / best : 1)), 1.1);
  const top = Math.min(slowest, 4);
  const describe = (cell) => `${cell.ns ? time(cell.ns) : 'failed'}: ${cell.launch}`;
  const readout = html('p', {class: 'faint readout'}, 'Point at a cell for its time.');
  const drawCell = (cell) => {
    if (!cell) return html('td', {});
    const pointerenter = () => readout.replaceChildren(describe(cell));
    if (!cell.ns) return html('td', {class: 'failed', pointerenter}, '×');
    const ratio = cell.ns / best;
    const level = Math.min(1, Math.log(ratio) / Math.log(top));
    const style = `background:${heat(level)};color:${level > 0.6 ? '#fff' : '#111'}`;
    const text = map.columns.length > 10 ? '' : ratio.toFixed(ratio < 10 ? 2 : 0);
    return html('td', {class: cell.wins ? 'winner' : null, style, pointerenter}, cell.wins ? '★' : text);
  };
  const table = html('table', {}, html('tr', {}, html('th', {}), map.columns.map((label) => html('th', {}, label))),
                     map.rows.map((row) => html('tr', {}, html('th', {scope: 'row'}, row.label), row.cells.map(drawCell))));
  const scale = html('i', {class: 'scale', style: `background:linear-gradient(90deg,${[0, 0.25, 0.5, 0.75, 1].map(heat)})`});
  const stored = data.sets.filter((set) => set.origin === 'database').flatMap((set) => set.cases)
                     .filter((row) => row.name === map.name);
  return html('div', {class: 'card'}, html('h3', {}, map.name),
              faint(`${counted(map.candidates, 'candidate')}. Across: ${map.across || 'nothing'}. Down: ${map.down || 'nothing'}.`,
                    map.cut ? ' Only the fastest lines are shown.' : ''),
              html('div', {class: 'map'}, table),
              faint('best', scale, `${top.toFixed(1)}× its time${slowest > top ? ' or more' : ''}`),
              html('p', {}, `★ ${describe(map.winner)}`),
              stored.map((row) => faint(`Confirmed and stored for ${row.set.device}: ${row.launch}`)), readout);
}

function historyChart({history, series}) {
  const [width, height, left] = [400, 110, 52];
  const runs = series.runs || series.ns.map((_, i) => i);
  const least = series.ns.reduce((a, b) => Math.min(a, b)) * 0.97;
  const most = series.ns.reduce((a, b) => Math.max(a, b)) * 1.03;
  const x = (run) => left + (width - left - 4) * run / (history.runs.length - 1);
  const y = (ns) => 4 + (height - 22) * Math.log(most / ns) / Math.log(most / least);
  const point = (run, ns) => `${x(run).toFixed(1)},${y(ns).toFixed(1)}`;
  const when = (run) => [history.runs[run].date.slice(0, 10), history.runs[run].commit].join(' ');
  const kind = (step) => step.after > step.before ? 'bad' : 'good';
  const levels = series.steps.flatMap((step, i) => [
    i === 0 ? point(runs[0], step.before) : [], point(step.run, step.before), point(step.run, step.after),
    i + 1 === series.steps.length ? point(runs[runs.length - 1], step.after) : []]).flat();
  const readout = html('p', {class: 'faint readout'});
  const pointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const away = (i) => Math.abs(x(runs[i]) - (event.clientX - box.left) * width / box.width);
    const i = runs.reduce((nearest, _, k) => away(k) < away(nearest) ? k : nearest, 0);
    readout.replaceChildren(`${time(series.ns[i])} at ${when(runs[i])}`);
  };
  const label = (at, down, anchor, text) => svg('text', {x: at, y: down, 'text-anchor': anchor}, text);
  const chart = svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': series.name, pointermove},
      label(left - 5, 11, 'end', time(most)), label(left - 5, height - 18, 'end', time(least)),
      label(left, height - 3, 'start', history.runs[0].date.slice(0, 10)),
      label(width - 4, height - 3, 'end', history.runs[history.runs.length - 1].date.slice(0, 10)),
      svg('polyline', {class: 'times', points: runs.map((run, i) => point(run, series.ns[i])).join(' ')}),
      svg('polyline', {class: 'level', points: levels.join(' ')}),
      series.steps.map((step) => svg('line', {class: `step ${kind(step)}`, x1: x(step.run), x2: x(step.run), y1: 2, y2: height - 16})));
  const describe = (step) => {
    const change = 100 * (step.after / step.before - 1);
    return html('p', {}, html('b', {class: kind(step)}, `${change > 0 ? '▲ +' : '▼ '}${change.toFixed(1)}%`),
                ' ', html('span', {class: 'faint'}, `at ${when(step.run)}${step.notes ? '; ' : ''}${step.notes}`));
  };
  return html('div', {class: 'card'}, html('h3', {}, series.name), faint(history.device), chart,
              series.steps.map(describe), readout);
}

function addHistory() {
  const lastStep = ({series}) => series.steps.length ? series.steps[series.steps.length - 1].run : -1;
  const charts = data.histories.flatMap((history) => history.series.map((series) => ({history, series})))
                     .sort((a, b) => lastStep(b) - lastStep(a));
  const stepped = charts.filter((chart) => lastStep(chart) >= 0).length;
  section('history', 'History', faint(`${stepped} of ${counted(charts.length, 'benchmark')} stepped; the latest come first.`),
          () => cards(charts.filter(({history, series}) => matches(series.name, history.device)), historyChart));
}

for (const set of data.sets) {
  for (const row of set.cases) {
    Object.assign(row, {
      set,
      speedUp: row.tuned > 0 ? row.default / row.tuned : 0,
      share: row.tuned > 0 ? Math.min(1, row.copy / row.tuned) : 0,
      matches: () => matches(row.name, row.launch, row.note, set.device),
    });
  }
}
if (data.sets.length) {
  addSummary();
  addCases();
  addDevices();
}
if (data.landscapes.length) {
  section('landscapes', 'Local sizes', faint('Time over the best, for each local size. ★ is the fastest.'),
          () => cards(data.landscapes.filter((map) => matches(map.name)), heatMap));
}
if (data.histories.length) addHistory();
if (redraws.length === 0) document.querySelector('main').append(faint('The files hold no cases.'));

const redrawAll = () => redraws.forEach((redraw) => redraw());
let pending = 0;
filterBox.addEventListener('input', () => {
  clearTimeout(pending);
  pending = setTimeout(redrawAll, 100);
});
redrawAll();
