// The best time at each pair of values of two parameters.
/* global html, faint, time, extent */
/* exported heatMap */

// From light to dark, so that it reads without colour vision too.
const HEAT_COLOURS = [[252, 232, 131], [168, 217, 150], [84, 179, 172], [52, 118, 168], [44, 58, 112]];

function heat(level) {
  const place = level * (HEAT_COLOURS.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((i) => HEAT_COLOURS[i]);
  return `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * (place % 1)))})`;
}

function heatMap(map) {
  const timed = map.rows.flatMap((row) => row.cells).filter((cell) => cell && cell.ns > 0);
  const [best, worst] = extent(timed.map((cell) => cell.ns));
  const top = Math.min(Math.max(worst / best, 1.1), 4);
  const readout = html('p', {class: 'faint readout'}, 'Point at a cell for its candidate. An empty one has none that was tried.');
  const drawCell = (cell) => {
    if (!cell) return html('td', {});
    const pointerenter = () => readout.replaceChildren(`${cell.ns ? time(cell.ns) : 'failed'}: ${cell.launch}`);
    if (!cell.ns) return html('td', {class: 'failed', pointerenter}, '×');
    const ratio = cell.ns / best;
    const level = Math.min(1, Math.log(ratio) / Math.log(top));
    const style = `background:${heat(level)};color:${level > 0.66 ? '#fff' : '#111'}`;
    const text = map.columns.length > 16 ? '' : ratio.toFixed(ratio >= 10 ? 0 : map.columns.length > 10 ? 1 : 2);
    return html('td', {class: cell.wins ? 'winner' : null, style, pointerenter}, cell.wins ? '★' : text);
  };
  const table = html('table', {},
      html('tr', {}, html('th', {}), html('th', {class: 'axis', colspan: map.columns.length}, map.across)),
      html('tr', {}, html('th', {class: 'axis', scope: 'row'}, map.down), map.columns.map((label) => html('th', {style: `width:${100 / map.columns.length}%`}, label))),
      map.rows.map((row) => html('tr', {}, html('th', {scope: 'row'}, row.label), row.cells.map(drawCell))));
  const scale = html('i', {class: 'scale', style: `background:linear-gradient(90deg,${[0, 0.25, 0.5, 0.75, 1].map(heat)})`});
  return [html('div', {class: 'map'}, table),
          faint('★ best', scale, `${top.toFixed(1)}× its time${worst / best > top ? ' or more' : ''}.`,
                map.cut ? ' Only the fastest lines are shown.' : ''),
          readout];
}
