// What a search learned: a panel for each thing that its files tell.
/* global html, svg, faint, time, duration, factor, whole, counted, Chart, bar, extent, heatMap */
/* exported searchPanels */

const panel = (kind, title, remark, ...body) =>
    html('div', {class: `panel ${kind}`}, html('h4', {}, title), faint(remark), body);

function progressPanel({gains, seconds, dots = []}) {
  const [first, last] = [gains[0], gains[gains.length - 1]];
  // A few very slow candidates must not flatten the line.
  const slowest = Math.min(extent([first.ns, ...dots.map(([, ns]) => ns)])[1], Math.max(first.ns, 10 * last.ns));
  const chart = new Chart('The best time so far', 190);
  const end = Math.max(seconds || 0, last.seconds, 0.001);
  const [x, y] = [chart.secondsAxis(end), chart.timeAxis(last.ns, slowest)];
  const steps = gains.flatMap((gain, i) => [gain, gains[i + 1] || {seconds: end}].map(({seconds}) => [x(seconds), y(gain.ns)]));
  chart.path('polygon', 'under', [[x(first.seconds), chart.bottom], ...steps, [x(end), chart.bottom]]);
  for (const [at, ns] of dots) {
    chart.add('circle', {class: ns > slowest ? 'trial beyond' : 'trial', cx: x(at), cy: Math.max(chart.top - 6, y(ns)), r: 2.2},
              svg('title', {}, time(ns)));
  }
  chart.path('polyline', 'best-so-far', steps);
  for (const gain of gains) {
    chart.add('circle', {class: 'gain', cx: x(gain.seconds), cy: y(gain.ns), r: 3.5})
        .append(svg('title', {}, `${time(gain.ns)} after ${duration(gain.seconds)}`));
  }
  return panel('progress', 'The best so far',
               `The fastest came after ${duration(last.seconds)} of ${duration(end)}.` +
                   (dots.length ? ' Grey dots are candidates.' : ''),
               chart.node);
}

function spreadPanel({histogram: {least, most, counts}, median}) {
  const chart = new Chart('How the times spread', 190);
  chart.left = 8;
  const tallest = Math.max(...counts);
  const at = (part) => least * (most / least) ** part;
  counts.forEach((count, i) => {
    if (count === 0) return;
    const [from, to] = [i / counts.length, (i + 1) / counts.length];
    const height = Math.max(1.5, (chart.bottom - chart.top) * count / tallest);
    chart.add('rect', {class: 'bin', x: chart.across(from), y: chart.bottom - height, height,
                       width: chart.across(to) - chart.across(from) - 1.5},
              svg('title', {}, `${counted(count, 'candidate')} from ${time(at(from))} to ${time(at(to))}`));
  });
  for (const part of [0, 0.25, 0.5, 0.75, 1]) chart.tick(chart.across(part), time(at(part)));
  return panel('spread', 'How the times spread',
               `The median candidate takes ${factor(median / least)} the best time, and the slowest ${factor(most / least)}.`,
               chart.node);
}

function effectsPanel({parameters}) {
  const shown = parameters.slice(0, 8);
  const rest = parameters.length - shown.length;
  const longest = Math.log(Math.max(1.5, shown[0].effect));
  const row = ({name, effect}) => html('tr', {}, html('th', {}, html('span', {}, name)),
                                       html('td', {}, bar(Math.log(effect) / longest, 'tuned')), html('td', {}, factor(effect)));
  return panel('effects', 'Which parameters matter', 'The typical change in time when one of them alone changes.',
               html('table', {class: 'rows'}, shown.map(row)),
               rest > 0 ? faint(`The other ${whole(rest)} change it by ${factor(parameters[shown.length].effect)} or less.`) : []);
}

function valuesPanel({parameters}) {
  const timesOf = (parameter) => parameter.values.map((value) => value.best_ns).filter(Boolean);
  const [best, worst] = extent(parameters.flatMap(timesOf));
  const longest = Math.min(worst, 4 * best);
  const table = (parameter) => {
    const fastest = Math.min(...timesOf(parameter));
    const row = ({name, best_ns: ns, tried}) => html(
        'tr', {class: ns === fastest ? 'fastest' : null, title: `${counted(tried, 'candidate')} tried`},
        html('th', {}, html('span', {}, name)), html('td', {}, ns ? bar(ns / longest, ns === fastest ? 'tuned' : 'default') : []),
        html('td', {class: ns ? null : 'bad'}, ns ? time(ns) : 'failed'));
    return html('div', {}, html('h5', {}, parameter.name), html('table', {class: 'rows'}, parameter.values.map(row)),
                parameter.values_left_out ? faint(`and ${whole(parameter.values_left_out)} slower`) : []);
  };
  const cut = worst > longest ? ` Bars end at ${time(longest)}.` : '';
  return panel('values', 'The best time for each value', `Whatever the other parameters were. Shorter is faster.${cut}`,
               html('div', {class: 'parameters', style: `columns:230px ${parameters.length}`}, parameters.map(table)));
}

function rejectionsPanel({rejections, rejected, tried}) {
  const message = ({text, count, examples}) => html('li', {},
      text ? html('code', {}, text) : [],
      examples.map((name) => faint(name)), count > examples.length ? faint(`and ${whole(count - examples.length)} more`) : []);
  const group = ({reason, count, shared, messages}) => {
    const rest = messages.reduce((left, one) => left - one.count, count);
    return html('div', {class: 'reason'},
                html('p', {}, html('b', {class: 'count'}, whole(count)), ' ', html('b', {}, reason),
                     shared.length ? [', all with ', html('code', {}, shared.join(' '))] : []),
                html('ul', {}, messages.map(message)), rest > 0 ? faint(`${whole(rest)} more have other messages.`) : []);
  };
  return panel('rejections', 'Rejected candidates', `${whole(rejected)} of the ${whole(tried)} tried.`, rejections.map(group));
}

function searchPanels(search) {
  const {gains, histogram, parameters, map, rejected} = search;
  return [
    gains ? progressPanel(search) : histogram ? spreadPanel(search) : [],
    parameters ? [effectsPanel(search), valuesPanel(search)] : [],
    map ? panel('pairs', `${map.across} against ${map.down}`, 'The best time in each cell, over the best of all.', heatMap(map)) : [],
    rejected > 0 ? rejectionsPanel(search) : [],
  ].flat();
}
