// Figures as text. What is not known is 0 or undefined, and shows as a dash.
/* exported time, duration, factor, share, percent, rate, whole, counted, geometricMean */

const threeDigits = (value) => value >= 99.95 ? value.toFixed(0) : value.toPrecision(3);

function time(ns) {
  if (!(ns > 0)) return '–';
  const [unit, size] = [['s', 1e9], ['ms', 1e6], ['µs', 1e3]].find(([, size]) => ns >= 0.9995 * size) || ['ns', 1];
  return `${threeDigits(ns / size)} ${unit}`;
}

function duration(seconds) {
  const [unit, size] = seconds >= 7200 ? ['h', 3600] : seconds >= 120 ? ['min', 60] : ['s', 1];
  return `${Number((seconds / size).toPrecision(seconds / size < 10 ? 2 : 3))} ${unit}`;
}

const whole = (value) => value >= 1e15 ? value.toExponential(1) : Math.round(value).toLocaleString('en-US');
const factor = (value) => value > 0 ? `${value.toFixed(value < 100 ? 2 : 0)}×` : '–';
const share = (value) => value > 0 ? value.toFixed(2) : '–';
const rate = (value) => !(value > 0) ? '–' : value >= 1000 ? whole(value) : threeDigits(value);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

// Never 0% of something, nor 100% of less than all.
function percent(part) {
  if (!(part > 0)) return '–';
  if (part >= 1) return '100%';
  return part < 0.1 ? `${Number((100 * part).toPrecision(2))}%` : `${Math.min(99, Math.round(100 * part))}%`;
}

function geometricMean(values) {
  const known = values.filter((value) => value > 0);
  return Math.exp(known.reduce((sum, value) => sum + Math.log(value), 0) / known.length);
}
