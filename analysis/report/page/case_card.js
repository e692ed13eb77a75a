// One case: its figures, what its search learned, and how to get what its files lack.
/* global html, faint, time, factor, share, percent, rate, whole, counted, bar */
/* global figure, section, cards, searchPanels */
/* exported tableAdvice, addCaseCards */

const ORIGINS = {
  database: 'from the database',
  results: 'from benchmark results',
  recording: 'the fastest in the recording',
};

// Every second part is something to type.
const advice = (...parts) =>
    html('p', {class: 'faint advice'}, parts.map((part, i) => i % 2 ? html('code', {}, part) : part));

function leadingFigures(row) {
  const {tried, candidates, median} = row.search || {};
  const baseline = row.kind === 'op' ? 'default' : 'baseline';
  const space = candidates > 0 ?
      figure(percent(row.tried), [`tried: ${whole(tried)} of ${counted(candidates, 'candidate')}`, bar(row.tried, 'tuned')]) :
      figure(whole(tried), tried === 1 ? 'candidate tried' : 'candidates tried');
  const gain = row.speedUp > 0 ? figure(factor(row.speedUp), `speed-up over the ${baseline}, ${time(row.default)}`) :
      median > 0 && row.tuned > 0 ? figure(factor(median / row.tuned), 'as fast as the median candidate') : [];
  return html('div', {class: 'figures'},
              row.tuned > 0 ? figure(time(row.tuned), `time, ${ORIGINS[row.origin]}`, 'lead') : [], gain,
              row.gflops > 0 ? figure(rate(row.gflops), 'GFLOP/s') : [],
              row.gbytes > 0 ? figure(rate(row.gbytes), 'GB/s') : [],
              row.share > 0 ? figure(share(row.share), 'share of copy') : [], tried > 0 ? space : []);
}

const RECORD = 'lwstune tune --record DIR';
const lacksWork = (row) => row.kind === 'kernel' && row.origin !== 'recording' && !row.flops && !row.bytes;
const workAdvice = () =>
    advice('For GFLOP/s or GB/s, give the case ', 'flops', ' or ', 'bytes', ' in its suite, and run ', 'lwstune tune', ' again.');

// For the cases of a table that have no card to say so.
function tableAdvice(cases) {
  const bare = cases.filter((row) => !row.hasCard);
  return [bare.some(lacksWork) ? workAdvice() : [],
          bare.length ? advice('To see what a search learned, run ', RECORD, ', and give the report its database and that folder.') : []];
}

function adviceFor(row) {
  const search = row.search || {};
  const lines = lacksWork(row) ? [workAdvice()] : [];
  if (!row.search) {
    lines.push(advice('To see what the search learned, give the report the database of ', 'lwstune tune', ' too.'));
  } else if (!search.file && search.tried > 1) {
    const missing = search.parameters ? 'every candidate' : 'which parameters matter, and the best so far';
    lines.push(advice(`To see ${missing}, run `, RECORD, ', and give the report that folder too.'));
  } else if (search.file && search.median && !search.gains) {
    lines.push(advice('The recording does not say when each candidate was tried. A new one from ', RECORD,
                      ' does, and has the size of the space, the reasons for rejections and the names of variants.'));
  }
  if (search.otherFiles) lines.push(faint(`Not drawn, being of another search of this case: ${search.otherFiles.join(', ')}.`));
  return lines;
}

function caseCard(row) {
  const search = row.search || {};
  const words = row.launch.split(/,? /).filter(Boolean).map((word) => [html('span', {}, word), ' ']);
  const source = search.parameters || search.gains ?
      faint(`The charts have the search's rough times, from ${search.file || 'the database'}. ` +
            'It may not have checked the output of a candidate that lost.') : [];
  row.card = html('article', {class: 'card case'},
                  html('div', {class: 'title'}, html('h3', {}, row.name), faint(row.device)),
                  html('p', {class: 'launch'}, words, html('em', {class: 'bad'}, row.note)), leadingFigures(row),
                  html('div', {class: 'panels'}, searchPanels(search)), html('footer', {}, source, adviceFor(row)));
  return row.card;
}

function addCaseCards(cases) {
  const title = cases.length === 1 && cases[0].kind === 'kernel' ? 'Kernel' : 'Searches';
  section('searches', title, [], () => cards(cases.filter((row) => row.matches()), caseCard, 'wide'));
}
