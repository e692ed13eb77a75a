// Each benchmark's time over the runs, with its noise, steps and creeps.
/* global fill, html, faint, time, counted, Chart, extent, matches, section, cards */
/* exported addHistory */

// The band holds 95% of the runs on one level, if their noise is normal.
const BAND_DEVIATIONS = 2;

const changeOf = (event) => 100 * (event.after / event.before - 1);
const changeText = (event) => `${changeOf(event) > 0 ? '+' : '−'}${Math.abs(changeOf(event)).toFixed(1)}%`;
const placeOf = (step) => step.to - 0.5;
const verdictOf = (event) => event.after > event.before ? 'bad' : 'good';
const cutHash = (commit, digits) => commit.replace(/^[0-9a-f]{12,}/i, (hash) => hash.slice(0, digits));
const runText = ({date, commit, file}) => [date.slice(0, 10), cutHash(commit, 12)].filter(Boolean).join(' ') || file;

// A hash is cut as git cuts it, and a run without a commit has its date.
function runTick({date, commit, file}) {
  const short = cutHash(commit, 7) || date.slice(0, 10) || file;
  return short.length > 12 ? `…${short.slice(-11)}` : short;
}

function medianOf(values) {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Pairs of a run and a time: flat between steps and creeps, and sloping along a creep.
function levelOf(series, runs) {
  const changes = [...series.steps.map((step) => ({from: placeOf(step), to: placeOf(step)})),
                   ...series.creeps.map((creep) => ({from: creep.from, to: creep.to, creep}))]
                      .sort((a, b) => a.from - b.from);
  const level = [];
  let start = runs[0];
  const stayUntil = (end) => {
    const times = series.ns.filter((_, i) => runs[i] >= start && runs[i] <= end);
    const ns = medianOf(times);
    if (end > start && times.length > 0) level.push([start, ns], [end, ns]);
  };
  for (const {from, to, creep} of changes) {
    stayUntil(from);
    if (creep) level.push([Math.max(from, start), creep.before], [to, creep.after]);
    start = Math.max(start, to);
  }
  stayUntil(runs[runs.length - 1]);
  return level;
}

function drawRunAxis(chart, runs, x) {
  const count = Math.min(runs.length, Math.floor((chart.right - chart.left) / 95) + 1);
  for (let i = 0; i < count; ++i) {
    const run = Math.round(i * (runs.length - 1) / Math.max(1, count - 1));
    chart.tick(x(run), runTick(runs[run]));
  }
}

function drawEvents(chart, series, x) {
  let free = 0;
  for (const step of series.steps) {
    const at = x(placeOf(step));
    chart.add('line', {class: `step ${verdictOf(step)}`, x1: at, x2: at, y1: chart.top, y2: chart.bottom});
    if (at < free) continue;
    chart.text(at, chart.top - 4, chart.anchorAt(at), changeText(step), `mark ${verdictOf(step)}`);
    free = at + 50;
  }
  for (const creep of series.creeps) {
    chart.add('rect', {class: `creep ${verdictOf(creep)}`, x: x(creep.from), width: x(creep.to) - x(creep.from),
                       y: chart.top, height: chart.bottom - chart.top});
    chart.text(x((creep.from + creep.to) / 2), chart.top + 12, 'middle', `creep ${changeText(creep)}`, `mark ${verdictOf(creep)}`);
  }
}

function historyCard({history, series}) {
  const runs = series.runs || series.ns.map((_, i) => i);
  const level = levelOf(series, runs);
  const reach = 1 + BAND_DEVIATIONS * series.noise;
  const [low, high] = extent(level.map(([, ns]) => ns));
  const [least, most] = extent([low / reach, high * reach, ...series.ns]);
  // A spike must not flatten the rest, so it ends at the edge.
  const limit = 1.15 * reach ** 2;
  const range = runs.length < 20 ? [least, most] : [Math.max(least, low / limit), Math.min(most, high * limit)];
  const chart = new Chart(series.name, 150);
  const scale = chart.timeAxis(...range);
  const y = (ns) => Math.min(chart.bottom, Math.max(chart.top, scale(ns)));
  const x = (run) => chart.across(run / (history.runs.length - 1));
  const along = (times) => level.map(([run, ns]) => [x(run), y(ns * times)]);
  drawRunAxis(chart, history.runs, x);
  chart.path('polygon', 'band', [...along(reach), ...along(1 / reach).reverse()]);
  chart.path('polyline', runs.length > 200 ? 'times dense' : 'times', runs.map((run, i) => [x(run), y(series.ns[i])]));
  if (runs.length <= 60) runs.forEach((run, i) => chart.add('circle', {class: 'run', cx: x(run), cy: y(series.ns[i]), r: 2}));
  chart.path('polyline', 'level', along(1));
  drawEvents(chart, series, x);

  const describe = (i) => `${time(series.ns[i])} at ${runText(history.runs[runs[i]])}`;
  const readout = html('p', {class: 'faint readout'}, `Last: ${describe(runs.length - 1)}`);
  const cursor = chart.add('circle', {class: 'gain', r: 0});
  chart.node.addEventListener('pointermove', (event) => {
    const box = chart.node.getBoundingClientRect();
    const away = (i) => Math.abs(x(runs[i]) - (event.clientX - box.left) * chart.width / box.width);
    const i = runs.reduce((nearest, _, k) => away(k) < away(nearest) ? k : nearest, 0);
    fill(cursor, {cx: x(runs[i]), cy: y(series.ns[i]), r: 3.5}, []);
    readout.replaceChildren(describe(i));
  });
  const line = (event, when) => html(
      'p', {}, html('b', {class: verdictOf(event)}, `${event.after > event.before ? '▲' : '▼'} ${changeText(event)}`),
      ' ', html('span', {class: 'faint'}, `${when}, from ${time(event.before)} to ${time(event.after)}${event.notes ? `; ${event.notes}` : ''}`));
  const noise = series.noise > 0 ? `; noise ${(100 * series.noise).toFixed(1)}%` : '';
  return html('div', {class: 'card'}, html('h3', {}, series.name),
              faint(`${history.device}; ${counted(runs.length, 'run')}${noise}`), chart.node, readout,
              series.steps.map((step) => line(step, `at ${runText(history.runs[step.to])}`)),
              series.creeps.map((creep) => line(
                  creep, `creep between ${runText(history.runs[creep.from])} and ${runText(history.runs[creep.to])}`)));
}

function addHistory(histories) {
  const lastChange = ({series}) => Math.max(-1, ...[...series.steps, ...series.creeps].map((change) => change.to));
  const charts = histories.flatMap((history) => history.series.map((series) => ({history, series})))
                     .sort((a, b) => lastChange(b) - lastChange(a));
  const changed = charts.filter((chart) => lastChange(chart) >= 0).length;
  const legend = [faint(`${changed} of ${counted(charts.length, 'benchmark')} changed; the latest come first.`),
                  faint(html('i', {class: 'key band'}), `noise: ${BAND_DEVIATIONS} standard deviations each way`)];
  section('history', 'History', legend,
          () => cards(charts.filter(({history, series}) => matches(series.name, history.device)), historyCard));
}
