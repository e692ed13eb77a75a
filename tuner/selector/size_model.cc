#include "tuner/selector/size_model.h"

#include <algorithm>
#include <deque>
#include <set>

namespace lwstune::internal::inline tuner {
namespace {

constexpr int kSelectorTrees = 32;
// These bound the time of a fit.
constexpr size_t kMostForestExamples = 4000;
constexpr size_t kMostProcessPoints = 320;
constexpr size_t kPointsForScales = 56;
constexpr size_t kChoicesForScales = 8;
// How much slower than this a choice is makes no difference, and would only bend the models.
constexpr double kLargestLoss = 2;
constexpr int64_t kLargestTile = 8192;
// In doublings, the usual spread of each input of a process.
constexpr double kSizeSpread = 2.5;
constexpr double kGroupsSpread = 3.5;
constexpr double kWasteSpread = 0.3;
constexpr double kAlignmentSpread = 1.7;

double value_of(const SizeInput& input, const SizeValues& sizes) {
  return input.of(sizes) / double{ScoreNetwork::kOne};
}

SizeInput alignment_of(const SizeInput& log) { return {SizeInput::Kind::kAlignment, log.axis}; }

template <class T>
void truncate(std::vector<T>& values, size_t most) {
  if (values.size() > most)
    values.erase(values.begin() + static_cast<ptrdiff_t>(most), values.end());
}

}  // namespace

std::vector<SizeInput> tiles_of(const LaunchFormula& formula, const Covers& covers) {
  std::vector<SizeInput> tiles;
  SizeValues most;
  for (const Covers::Axis& axis : covers.axes()) most.push_back(axis.most);
  for (size_t axis = 0; axis < most.size(); ++axis) {
    SizeValues sizes = most;
    std::vector<int64_t> steps;
    double items = formula.grid_at(sizes).items;
    while (covers.axes()[axis].is_range && steps.size() < 2 &&
           ++sizes[axis] <= most[axis] + 2 * kLargestTile) {
      const double next = formula.grid_at(sizes).items;
      if (std::exchange(items, next) != next) steps.push_back(sizes[axis]);
    }
    if (steps.size() == 2 && steps[1] - steps[0] > 1)
      tiles.push_back({SizeInput::Kind::kWaste, axis, steps[1] - steps[0]});
  }
  return tiles;
}

SizeModel::SizeModel(const Covers& covers, Formulas formulas,
                     std::span<const SizeSample* const> samples, uint64_t seed)
    : formulas_(std::move(formulas)), random_(seed) {
  for (size_t axis = 0; axis < covers.axes().size(); ++axis) {
    if (covers.axes()[axis].least < covers.axes()[axis].most)
      logs_.push_back({SizeInput::Kind::kLog, axis});
  }
  for (const LaunchFormula* formula : formulas_) tiles_.push_back(tiles_of(*formula, covers));
  describe_parameters();
  std::vector<const SizeSample*> shuffled(samples.begin(), samples.end());
  std::ranges::shuffle(shuffled, random_);
  std::vector<std::vector<Description>> described;
  described.reserve(shuffled.size());
  for (const SizeSample* sample : shuffled) described.push_back(describe(sample->sizes));
  fit_forest(shuffled, described);
  fit_processes(shuffled, described);
}

// A whole number by its logarithm, and any other value by its place among the choices'.
void SizeModel::describe_parameters() {
  std::vector<ParamValues> values;
  std::map<std::string, std::set<ParamValue>> all;
  for (const LaunchFormula* formula : formulas_) {
    const LaunchConfig& choice = formula->choice();
    ParamValues& own = values.emplace_back(all_params(choice));
    own[".variant"] = choice.variant;
    for (size_t axis = 0; axis < 3; ++axis)
      own[local_size_parameter(0, axis)] =
          static_cast<int64_t>(choice.lws.value_or(LocalSize{})[axis]);
    for (const auto& [name, value] : own) all[name].insert(value);
  }
  std::erase_if(all, [](const auto& one) { return one.second.size() == 1; });
  for (ParamValues& own : values) {
    Features& features = parameters_.emplace_back();
    for (const auto& [name, known] : all) {
      const auto* whole = std::get_if<int64_t>(&own[name]);
      features.push_back(whole != nullptr ? std::log2(std::max(0.5F, static_cast<float>(*whole)))
                                          : static_cast<float>(std::distance(
                                                known.begin(), known.find(own[name]))));
    }
  }
}

std::vector<SizeInput> SizeModel::inputs() const {
  std::set<SizeInput> wastes;
  for (const std::vector<SizeInput>& tiles : tiles_) wastes.insert(tiles.begin(), tiles.end());
  std::vector<SizeInput> others(wastes.begin(), wastes.end());
  std::ranges::stable_sort(others, std::greater(), &SizeInput::tile);
  std::vector<SizeInput> all = logs_;
  std::ranges::transform(logs_, std::back_inserter(all), alignment_of);
  all.insert(all.end(), others.begin(), others.end());
  truncate(all, ScoreNetwork::kMaxInputs);
  return all;
}

std::vector<SizeModel::Description> SizeModel::describe(const SizeValues& sizes) const {
  std::vector<double> wastes(formulas_.size());
  double mean_waste = 0;
  for (size_t i = 0; i < formulas_.size(); ++i) {
    for (const SizeInput& tile : tiles_[i]) wastes[i] += value_of(tile, sizes);
    mean_waste += wastes[i] / static_cast<double>(formulas_.size());
  }
  std::vector<Description> described;
  for (size_t i = 0; i < formulas_.size(); ++i) {
    const LaunchFormula::Grid grid = formulas_[i]->grid_at(sizes);
    auto& [features, point] = described.emplace_back(Description{parameters_[i], {}});
    point = {(wastes[i] - mean_waste) / kWasteSpread, std::log2(grid.groups) / kGroupsSpread};
    for (const double value : {wastes[i], std::log2(grid.groups), std::log2(grid.items),
                               std::log2(grid.items / grid.groups)})
      features.push_back(static_cast<float>(value));
    for (const SizeInput& log : logs_) {
      features.push_back(static_cast<float>(value_of(log, sizes)));
      point.push_back(value_of(log, sizes) / kSizeSpread);
      point.push_back(value_of(alignment_of(log), sizes) / kAlignmentSpread);
    }
    // A forest takes sums and differences only among the first half.
    const size_t half = features.size();
    for (const SizeInput& log : logs_)
      features.push_back(static_cast<float>(value_of(alignment_of(log), sizes)));
    features.resize(2 * half);
  }
  return described;
}

void SizeModel::fit_forest(std::span<const SizeSample* const> samples,
                           std::span<const std::vector<Description>> described) {
  std::vector<Forest::Example> examples;
  for (size_t row = 0; row < samples.size() && examples.size() < kMostForestExamples; ++row) {
    const SizeSample& sample = *samples[row];
    for (size_t i = 0; i < formulas_.size(); ++i) {
      if (const auto time = sample.times.find(formulas_[i]->choice()); time != sample.times.end())
        examples.push_back({&described[row][i].for_forest, sample.best_time() / time->second});
    }
  }
  forest_ = Forest(std::move(examples), kSelectorTrees, random_);
}

// Each learns its choice's loss beside the size's mean loss, which is smoother than beside the
// best. That mean allows for which choices the size has.
void SizeModel::fit_processes(std::span<const SizeSample* const> samples,
                              std::span<const std::vector<Description>> described) {
  std::vector<std::map<size_t, double>> losses(samples.size());
  std::vector<double> sums(formulas_.size());
  std::vector<double> counts(formulas_.size());
  for (size_t row = 0; row < samples.size(); ++row) {
    const SizeSample& sample = *samples[row];
    for (size_t i = 0; i < formulas_.size(); ++i) {
      const auto time = sample.times.find(formulas_[i]->choice());
      if (time == sample.times.end()) continue;
      sums[i] += losses[row][i] =
          std::min(kLargestLoss, std::log(time->second / sample.best_time()));
      ++counts[i];
    }
  }
  std::vector<GaussianProcess::Data> sets(formulas_.size());
  for (size_t row = 0; row < samples.size(); ++row) {
    double level = 0;
    for (const auto& [i, loss] : losses[row])
      level += (loss - sums[i] / counts[i]) / static_cast<double>(losses[row].size());
    for (const auto& [i, loss] : losses[row]) {
      if (sets[i].values.size() == kMostProcessPoints) continue;
      sets[i].points.push_back(described[row][i].for_process);
      sets[i].values.push_back(loss - level);
    }
  }
  std::vector<GaussianProcess::Data> few = sets;
  truncate(few, kChoicesForScales);
  for (GaussianProcess::Data& data : few) {
    truncate(data.points, kPointsForScales);
    truncate(data.values, kPointsForScales);
  }
  const auto scales = GaussianProcess::scales_for(few, 2 + 2 * logs_.size());
  for (GaussianProcess::Data& data : sets) processes_.emplace_back(std::move(data), scales);
}

std::vector<SizeModel::Prediction> SizeModel::predict(const SizeValues& sizes) const {
  const std::vector<Description> described = describe(sizes);
  std::vector<Prediction> predictions;
  std::vector<double> gaps;  // between the two models
  KernelLaunch launch;
  for (size_t i = 0; i < formulas_.size(); ++i) {
    if (!formulas_[i]->evaluate(sizes, launch)) continue;
    const Forest::Prediction speed = forest_.predict(described[i].for_forest);
    const double by_forest = -std::log(std::max(std::exp(-kLargestLoss), speed.mean));
    const double by_process = processes_[i].predict(described[i].for_process);
    predictions.push_back({i, (by_forest + by_process) / 2, std::sqrt(speed.variance)});
    gaps.push_back(by_forest - by_process);
  }
  if (predictions.empty()) return {};
  const auto best = std::ranges::min_element(predictions, {}, &Prediction::loss);
  const double least = best->loss;
  const double own_gap = gaps[best - predictions.begin()];
  for (size_t i = 0; i < predictions.size(); ++i) {
    predictions[i].loss -= least;
    predictions[i].spread = std::hypot(predictions[i].spread, gaps[i] - own_gap);
  }
  return predictions;
}

double SizeModel::doubt(const SizeValues& sizes) const {
  const std::vector<Prediction> predictions = predict(sizes);
  if (predictions.size() < 2) return 0;
  const auto best = std::ranges::min_element(predictions, {}, &Prediction::loss);
  double most = 0;
  for (const Prediction& one : predictions) {
    if (&one != &*best)
      most = std::max(most, expected_excess(-one.loss, std::hypot(one.spread, best->spread), 0));
  }
  return most;
}

}  // namespace lwstune::internal::inline tuner
