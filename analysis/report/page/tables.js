// The summary, and the tables with a row for each case.
/* global html, faint, choice, time, factor, share, percent, rate, whole, geometricMean */
/* global section, cards, sortedTable, setFilter */
/* exported figure, addSummary, addCaseTable, addDevices */

const figure = (text, label, kind = '') => html('div', {class: `figure ${kind}`}, html('b', {}, text), faint(label));
const figureColumn = (title, field, format) =>
    ({title, field, kind: 'number', key: (row) => row[field], cell: (row) => format(row[field])});
const nameColumn = {title: 'case', kind: 'name', key: (row) => row.name, cell: (row) => row.name};
const devicesOf = (cases) => [...new Set(cases.map((row) => row.device))];
const deviceTitle = (device) => device || 'device not recorded';

function addSummary(cases) {
  const card = (device) => {
    const own = cases.filter((row) => row.device === device && row.matches());
    const failed = own.filter((row) => row.note.startsWith('failed')).length;
    const mean = (field, format, label) => {
      const value = geometricMean(own.map((row) => row[field]));
      return value > 0 ? figure(format(value), label) : [];
    };
    return html('div', {class: 'card'}, html('h3', {}, deviceTitle(device)),
                html('div', {class: 'figures'}, figure(whole(own.length), own.length === 1 ? 'case' : 'cases'),
                     mean('speedUp', factor, 'speed-up'), mean('share', share, 'share of copy, for ops'),
                     failed ? figure(whole(failed), 'failed', 'bad') : []));
  };
  section('summary', 'Summary', faint('Geometric means.'), () => cards(devicesOf(cases), card));
}

function barsColumn(roles) {
  const cell = (row) => {
    const longest = Math.max(...roles.map((role) => row[role]));
    return roles.filter((role) => row[role] > 0).map(
        (role) => html('i', {class: role, style: `width:${100 * row[role] / longest}%`}));
  };
  return {title: '', field: 'default', kind: 'bars', cell};
}

// A copy bounds the speed of a built-in op, and of no other kernel.
function caseTableOf(kind) {
  const speedUp = figureColumn('speed-up', 'speedUp', factor);
  const tried = figureColumn('space tried', 'tried', percent);
  if (kind === 'op') {
    const roles = ['default', 'tuned', 'copy'];
    return {id: 'cases', title: 'Built-in ops', keys: roles.map((role) => [role, role]),
            columns: [...roles.map((role) => figureColumn(role, role, time)), barsColumn(roles), speedUp,
                      figureColumn('share of copy', 'share', share), tried]};
  }
  const lead = [figureColumn('time', 'tuned', time), speedUp,
                figureColumn('GFLOP/s', 'gflops', rate), figureColumn('GB/s', 'gbytes', rate)];
  if (kind === 'benchmark') return {id: 'benchmarks', title: 'Benchmarks', keys: [], columns: lead};
  return {id: 'kernels', title: 'Kernels', keys: [['default', 'baseline'], ['tuned', 'tuned']],
          columns: [...lead, figureColumn('baseline', 'default', time), barsColumn(['default', 'tuned']), tried]};
}

// Its card may be on a page that is not shown yet.
function showCard(row) {
  if (!row.card || !row.card.isConnected) setFilter(row.name);
  if (row.card) row.card.scrollIntoView();
}

// The cases are of one kind. A column that none of them has is left out.
function addCaseTable(cases, remark) {
  const {id, title, keys, columns: figures} = caseTableOf(cases[0].kind);
  const devices = devicesOf(cases);
  const picker = choice('Device', ['All devices', ...devices.map(deviceTitle)], () => redraw());
  const name = (row) => [
    row.hasCard ? html('button', {class: 'link', click: () => showCard(row)}, row.name) : row.name,
    devices.length > 1 && picker.value === '0' ? faint(deviceTitle(row.device)) : []];
  const columns = [{...nameColumn, cell: name}, ...figures.filter(({field}) => cases.some((row) => row[field] > 0))];
  if (cases.some((row) => row.launch || row.note)) {
    columns.push({title: 'launch', kind: 'faint', key: (row) => row.note + row.launch,
                  cell: (row) => [row.launch, ' ', html('span', {class: 'bad'}, row.note)]});
  }
  const order = {column: 0, sign: 1};
  const legend = keys.filter(([role]) => cases.some((row) => row.default > 0 && row[role] > 0)).map(
      ([role, label]) => faint(html('i', {class: `key ${role}`}), label));
  const redraw = section(id, title, [legend, devices.length > 1 ? picker : []], () => {
    const rows = cases.filter((row) => row.matches() && (picker.value === '0' || row.device === devices[picker.value - 1]));
    return html('div', {}, sortedTable(columns, rows, order, redraw), remark);
  });
}

function addDevices(cases) {
  const byName = new Map();
  for (const row of cases.filter((row) => row.device)) {
    if (!byName.has(row.name)) byName.set(row.name, {name: row.name, on: new Map()});
    byName.get(row.name).on.set(row.device, row);
  }
  const shared = [...byName.values()].filter((row) => row.on.size > 1);
  if (shared.length === 0) return;
  const compared = shared.flatMap((row) => [...row.on.values()]);
  const measures = [['time', 'tuned', time, Math.min], ['speed-up', 'speedUp', factor, Math.max],
                    ['GFLOP/s', 'gflops', rate, Math.max], ['GB/s', 'gbytes', rate, Math.max],
                    ['share of copy', 'share', share, Math.max]]
                       .filter(([, field], i) => i === 0 || compared.some((row) => row[field] > 0));
  const picker = choice('Figure', measures.map(([title]) => title), () => redraw());
  const order = {column: 0, sign: 1};
  const redraw = section('devices', 'Devices', [faint('Cases that two or more devices have.'), picker], () => {
    const [, field, format, best] = measures[picker.value];
    const columns = devicesOf(compared).map((device) => {
      const key = (row) => row.on.has(device) ? row.on.get(device)[field] : 0;
      const wins = (row) => key(row) === best(...[...row.on.values()].map((other) => other[field]).filter(Boolean));
      return {title: device, kind: 'number', key,
              cell: (row) => html('span', {class: wins(row) ? 'best' : null}, format(key(row)))};
    });
    const rows = shared.filter((row) => [...row.on.values()].some((one) => one.matches()));
    return sortedTable([nameColumn, ...columns], rows, order, redraw);
  });
}
