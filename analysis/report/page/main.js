// Chooses the sections that the data call for.
/* global matches, drawSections, addSummary, addCaseTable, addDevices, tableAdvice, addCaseCards, addFamilies, addHistory */

const {cases, families, histories} = JSON.parse(document.getElementById('data').textContent);
const [kernels, ops, benchmarks] = ['kernel', 'op', 'benchmark'].map((kind) => cases.filter((row) => row.kind === kind));

for (const row of cases) {
  const overTime = (amount) => row.tuned > 0 ? amount / row.tuned : 0;
  const {tried, candidates, parameters, file, rejected, otherFiles} = row.search || {};
  Object.assign(row, {
    speedUp: overTime(row.default),
    share: row.kind === 'op' ? Math.min(1, overTime(row.copy)) : 0,
    gflops: overTime(row.flops),
    gbytes: overTime(row.bytes),
    tried: candidates > 0 ? tried / candidates : 0,
    // Among several, a case gets one only if that says more than its row.
    hasCard: (row.kind === 'kernel' && kernels.length === 1) || Boolean(parameters || file || rejected || otherFiles),
    matches: () => matches(row.name, row.launch, row.note, row.device),
  });
}

const carded = [...kernels, ...ops, ...benchmarks].filter((row) => row.hasCard);
const tuned = [...kernels, ...ops];
// A few cases need no summary, and a lone kernel's card comes first. Many cards are long, and go late.
const FEW = 4;

if (tuned.length > FEW) addSummary(tuned);
if (kernels.length > 1) addCaseTable(kernels, tableAdvice(kernels));
if (families.length > 0) addFamilies(families);
const cardsLead = kernels.length > 0 && carded.length <= FEW;
if (carded.length > 0 && cardsLead) addCaseCards(carded);
if (ops.length > 0) addCaseTable(ops, tableAdvice(ops));
if (histories.length > 0) addHistory(histories);
addDevices(cases);
if (carded.length > 0 && !cardsLead) addCaseCards(carded);
if (benchmarks.length > 0) addCaseTable(benchmarks, []);
drawSections();
