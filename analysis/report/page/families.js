// A kernel's sizes together: what few builds reach, and a map of which build wins where.
/* global html, svg, faint, choice, share, counted, whole, extent, logTicks, Chart, figure, section, cards, matches */
/* exported addFamilies */

// Okabe and Ito's, which read without colour vision too. Any further builds are grey.
const BUILD_COLOURS = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#c9bc1f', '#7f4fc9'];
const OTHER_BUILDS = '#999';

function selectedPoints(family) {
  return family.selector ? family.selector.points : [];
}

// The selector's builds first, and then those that win most.
function colouredBuilds(family) {
  const wins = family.builds.map(() => 0);
  for (const [build] of family.tuned) ++wins[build];
  const selected = new Set(selectedPoints(family).map(([build]) => build));
  const order = family.builds.map((_, build) => build)
                    .sort((a, b) => selected.has(b) - selected.has(a) || wins[b] - wins[a]);
  return order.map((build, rank) => ({build, wins: wins[build], colour: BUILD_COLOURS[rank] || OTHER_BUILDS}));
}

// From a size to its share of the way along a logarithmic axis, and the axis's ticks.
function sizeScale(points, axis) {
  const [least, most] = extent(points.map((point) => Math.max(1, point[axis + 1])));
  const [low, high] = [least / 1.2, most * 1.2];
  return {part: (size) => Math.log(Math.max(1, size) / low) / Math.log(high / low), ticks: logTicks(low, high)};
}

// With one size that varies, each build has a row.
function winMap(family, builds, across, down) {
  const selected = selectedPoints(family);
  const all = [...family.tuned, ...selected];
  const ranks = new Map(builds.map(({build}, rank) => [build, rank]));
  const chart = new Chart(`Which build wins where, for ${family.name}`, down === undefined ? 160 : 340);
  const xs = sizeScale(all, across);
  const ys = down === undefined ? null : sizeScale(all, down);
  const up = (part) => chart.bottom - (chart.bottom - chart.top) * part;
  const y = (point) => up(ys ? ys.part(point[down + 1]) : 1 - (ranks.get(point[0]) + 0.5) / builds.length);
  for (const size of xs.ticks) chart.tick(chart.across(xs.part(size)), whole(size));
  for (const size of ys ? ys.ticks : []) {
    chart.add('line', {class: 'grid', x1: chart.left, x2: chart.right, y1: up(ys.part(size)), y2: up(ys.part(size))});
    chart.text(chart.left - 6, up(ys.part(size)) + 3.5, 'end', whole(size), 'tick');
  }
  const dot = (point, look, ...children) => chart.add(
      'circle', {cx: chart.across(xs.part(point[across + 1])), cy: y(point), fill: builds[ranks.get(point[0])].colour, ...look}, ...children);
  for (const point of selected) dot(point, {r: 2, opacity: 0.55});
  for (const point of family.tuned) {
    const sizes = family.sizes.map((name, axis) => `${name}=${point[axis + 1]}`).join(' ');
    dot(point, {r: 5, class: 'tuned-size'}, svg('title', {}, `${sizes}: ${family.builds[point[0]]}`));
  }
  return chart.node;
}

function mapPanel(family, builds) {
  const all = [...family.tuned, ...selectedPoints(family)];
  const varied = family.sizes.map((_, axis) => axis).filter((axis) => new Set(all.map((point) => point[axis + 1])).size > 1);
  const pairs = varied.length < 2 ? [[varied[0] || 0]] : varied.flatMap((a) => varied.filter((b) => b > a).map((b) => [a, b]));
  const titles = pairs.map(([a, b]) => `${family.sizes[a]} across` + (b === undefined ? '' : `, ${family.sizes[b]} up`));
  const holder = html('div', {}, winMap(family, builds, ...pairs[0]));
  const axes = pairs.length === 1 ? faint(titles[0]) :
      choice('Axes', titles, () => holder.replaceChildren(winMap(family, builds, ...pairs[axes.value])));
  return html('div', {class: 'win-map'}, axes, holder,
              faint(`Large dots are tuned sizes${family.selector ? ", and small ones the selector's choices" : ''}.`));
}

function legend(family, builds) {
  const line = (colour, text) => html('li', {}, html('i', {style: `background:${colour}`}), text);
  const others = builds.length - BUILD_COLOURS.length;
  return html('ul', {class: 'builds'},
              builds.slice(0, BUILD_COLOURS.length).map(({build, wins, colour}) => line(colour, `${family.builds[build]} (${counted(wins, 'size')})`)),
              others > 0 ? line(OTHER_BUILDS, counted(others, 'other build')) : []);
}

function familyCard(family) {
  const builds = colouredBuilds(family);
  const {heldOut, lowShare, leftOut} = family.selector || {};
  const reach = (family.reach || []).map(([count, part]) => figure(share(part), `of the best speed with ${counted(count, 'build')}`));
  const selector = heldOut > 0 ?
      figure(share(family.selector.share), `the selector, at ${counted(heldOut, 'other size')}; 5th percentile ${share(lowShare)}`) : [];
  return html('article', {class: 'card family'},
              html('div', {class: 'title'}, html('h3', {}, family.name), faint(family.device)),
              html('div', {class: 'figures'}, reach, selector),
              html('div', {class: 'panels'}, mapPanel(family, builds), legend(family, builds)),
              Object.entries(leftOut || {}).map(([build, why]) => faint(`The selector leaves out ${build}, which fails ${why}`)));
}

function addFamilies(families) {
  section('builds', 'Builds', [], () => cards(families.filter((one) => matches(one.name, one.device)), familyCard, 'wide'));
}
