// The frame, scales and axes that the charts share.
/* global html, svg, time */
/* exported Chart, bar, extent, logTicks */

// Math.min(...values) fails for a long list.
const extent = (values) => values.reduce(
    ([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);

const bar = (part, kind = '') =>
    html('span', {class: 'bar'}, html('i', {class: kind, style: `width:${(100 * Math.min(1, part)).toFixed(1)}%`}));

// Multiples of 1, 2 or 5 times a power of ten, at most `count` + 1 of them.
function roundTicks(least, most, count) {
  const power = 10 ** Math.floor(Math.log10((most - least) / count));
  const step = power * [1, 2, 5, 10].find((times) => times * power * count >= most - least);
  const first = Math.ceil(least / step);
  return Array.from({length: Math.floor(most / step) - first + 1}, (_, i) => (first + i) * step);
}

function logTicks(least, most) {
  if (most / least < 6) return roundTicks(least, most, 5);
  const ticks = [];
  const decades = Math.log10(most / least);
  for (let power = Math.floor(Math.log10(least)); power <= Math.log10(most); power += Math.ceil(decades / 5)) {
    for (const digit of decades < 1.2 ? [1, 2, 3, 5] : decades < 2 ? [1, 2, 5] : decades < 3 ? [1, 3] : [1]) ticks.push(digit * 10 ** power);
  }
  return ticks.filter((tick) => tick >= least && tick <= most);
}

class Chart {
  // It is drawn near the size at which it is shown, so that a phone does not shrink its text.
  constructor(title, height) {
    const width = Math.min(560, document.documentElement.clientWidth - 56);
    Object.assign(this, {width, left: 56, right: width - 8, top: 14, bottom: height - 20});
    this.node = svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title});
  }

  add(tag, attributes, ...children) {
    return this.node.appendChild(svg(tag, attributes, ...children));
  }

  text(x, y, anchor, text, kind = null) {
    this.add('text', {x, y, 'text-anchor': anchor, class: kind}, text);
  }

  path(tag, kind, points) {
    this.add(tag, {class: kind, points: points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' ')});
  }

  // For a share of the way across.
  across(part) {
    return this.left + (this.right - this.left) * part;
  }

  anchorAt(x) {
    return x > this.right - 28 ? 'end' : x < 28 ? 'start' : 'middle';
  }

  tick(x, text) {
    this.add('line', {class: 'grid', x1: x, x2: x, y1: this.bottom, y2: this.bottom + 4});
    this.text(x, this.bottom + 15, this.anchorAt(x), text, 'tick');
  }

  // Draws a logarithmic axis of times, and gives its scale.
  timeAxis(least, most) {
    const margin = Math.max(1.01, (most / least) ** 0.06);
    const [low, high] = [least / margin, most * margin];
    const y = (ns) => this.top + (this.bottom - this.top) * Math.log(high / ns) / Math.log(high / low);
    let last = '';
    for (const ns of logTicks(low, high).filter((ns) => last !== (last = time(ns)))) {
      this.add('line', {class: 'grid', x1: this.left, x2: this.right, y1: y(ns), y2: y(ns)});
      this.text(this.left - 6, y(ns) + 3.5, 'end', time(ns));
    }
    this.add('line', {class: 'axis', x1: this.left, x2: this.right, y1: this.bottom, y2: this.bottom});
    return y;
  }

  // Draws an axis of seconds from 0, and gives its scale.
  secondsAxis(most) {
    const x = (seconds) => this.across(seconds / most);
    const [unit, size] = most >= 18000 ? ['h', 3600] : most >= 300 ? ['min', 60] : ['s', 1];
    for (const value of roundTicks(0, most / size, this.width < 400 ? 4 : 7)) {
      this.tick(x(value * size), `${Number(value.toPrecision(3))} ${unit}`);
    }
    return x;
  }
}
