#include "tuner/search/early_model.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

namespace lwstune::internal::inline tuner {
namespace {

constexpr int kTreesForAnEarlierSearch = 24;
constexpr size_t kMostEarlierExamples = 1024;
constexpr size_t kLeadsForAnEarlierSearch = 64;

// Speeds are shares of the best. With nothing known, a usual one is this, less so much for each
// mean square of its values' standard scores, and more by so much if all are powers of two.
constexpr double kUsualSpeed = 0.5;
constexpr double kExtremesPenalty = 0.1;
constexpr double kPowersOfTwoBonus = 0.15;
// The best of so many trials is taken for the optimum.
constexpr double kTrialsToReachTheTop = 5;
// Standard deviations: of each term's weight, of the level, and of what no term explains.
constexpr double kEarlierWeightDeviation = 0.5;
constexpr double kLevelDeviation = 0.3;
constexpr double kRestDeviation = 0.2;
constexpr double kNoiseVariance = 1e-3;
// Of the usual distance from the space's centre. Being a power of two counts for less than a value.
constexpr double kLengthScale = 0.7;
constexpr double kPowerOfTwoScale = 0.5;

// Larger tiles and more unrolling take longer to compile. In the logarithm of a build's seconds,
// for a standard score in every value; and how firmly that is believed.
constexpr double kUsualBuildSlope = 0.3;
constexpr double kBuildSlopeFirmness = 0.55;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

EarlyModel::EarlyModel(const Space& space, std::span<const EarlierSearch> earlier,
                       const std::vector<Candidate>& sample, std::mt19937_64& random) {
  for (const EarlierSearch& search : earlier) learn_from(space, search, random);
  const auto count = static_cast<double>(sample.size());
  const size_t magnitudes = magnitudes_in(sample.front().features);
  double whole_variance = 0;
  for (size_t i = 0; i < 2 * magnitudes; ++i) {
    std::set<float> values;
    double sum = 0;
    double squares = 0;
    for (const Candidate& one : sample) {
      const float value = *values.insert(one.features[i]).first;
      sum += value;
      squares += value * value;
    }
    const double mean = sum / count;
    const Spread& spread =
        spreads_.emplace_back(Spread{mean, std::sqrt(std::max(0.0, squares / count - mean * mean)),
                                     *values.rbegin() - *values.begin(), values.size() > 2});
    const double scale = scales_.emplace_back(
        spread.range > 0 ? (i < magnitudes ? 1 : kPowerOfTwoScale) / spread.range : 0);
    whole_variance += std::pow(scale * spread.deviation, 2);
  }
  for (double& scale : scales_) scale /= kLengthScale * std::sqrt(whole_variance + 1e-12);
  for (const Candidate& one : sample) {
    const std::vector<double> terms = believed_terms(one.features);
    term_means_.resize(terms.size());
    for (size_t i = 0; i < terms.size(); ++i) term_means_[i] += terms[i] / count;
  }
}

void EarlyModel::learn_from(const Space& space, const EarlierSearch& search,
                            std::mt19937_64& random) {
  std::deque<Features> features;
  std::vector<Forest::Example> examples;
  // The fastest half of the room, and the rest evenly.
  const size_t step = 1 + search.size() / (kMostEarlierExamples / 2);
  for (size_t i = 0; i < search.size(); i += i < kMostEarlierExamples / 2 ? 1 : step) {
    LaunchConfig config = search[i].config;
    const auto is_gone = [&](const auto& one) {
      return std::ranges::count(space.params(), one.first) == 0;
    };
    std::erase_if(config.params, is_gone);
    std::erase_if(config.values, is_gone);
    const std::optional<Point> point = space.point_of(config);
    if (!point) continue;
    examples.push_back({&features.emplace_back(features_of(*point)), search[i].speed});
    if (examples.size() > kLeadsForAnEarlierSearch) continue;
    if (const std::optional<Point> lead = space.point_like(config)) leads_.push_back(*lead);
  }
  if (examples.size() > 1)
    forests_.emplace_back(std::move(examples), kTreesForAnEarlierSearch, random);
}

// Of those that vary.
std::vector<double> EarlyModel::standard_magnitudes(const Features& features) const {
  std::vector<double> scores;
  for (size_t i = 0; i < magnitudes_in(features); ++i) {
    if (spreads_[i].range > 0)
      scores.push_back((features[i] - spreads_[i].mean) / (spreads_[i].deviation + 1e-6));
  }
  return scores;
}

std::vector<double> EarlyModel::believed_terms(const Features& features) const {
  std::vector<double> terms;
  terms.reserve(forests_.size());
  for (const Forest& forest : forests_) terms.push_back(forest.predict(features).mean);
  if (!terms.empty()) return terms;
  std::array<double, 2> sums{};
  std::array<double, 2> counts{};
  for (size_t i = 0; i < features.size(); ++i) {
    const Spread& spread = spreads_[i];
    const bool is_magnitude = i < magnitudes_in(features);
    if (is_magnitude ? !spread.has_middle : spread.range == 0) continue;
    sums[is_magnitude ? 0 : 1] +=
        is_magnitude ? std::pow((features[i] - spread.mean) / (spread.deviation + 1e-6), 2)
                     : features[i];
    ++counts[is_magnitude ? 0 : 1];
  }
  return {-kExtremesPenalty * sums[0] / std::max(1.0, counts[0]),
          kPowersOfTwoBonus * sums[1] / std::max(1.0, counts[1])};
}

EarlyModel::Embedding EarlyModel::embed(const Features& features) const {
  const std::vector<double> terms = believed_terms(features);
  Embedding embedding{0};
  double belief = has_earlier_searches() ? 0 : kUsualSpeed;
  for (size_t i = 0; i < terms.size(); ++i) {
    const double centred = terms[i] - term_means_[i];
    belief += has_earlier_searches() ? terms[i] / static_cast<double>(terms.size()) : centred;
    embedding.push_back(
        static_cast<float>(centred * (has_earlier_searches() ? kEarlierWeightDeviation : 1)));
  }
  embedding[0] = static_cast<float>(belief);
  for (size_t i = 0; i < features.size(); ++i) {
    if (scales_[i] > 0) embedding.push_back(static_cast<float>(features[i] * scales_[i]));
  }
  return embedding;
}

double EarlyModel::covariance(const Embedding& a, const Embedding& b) const {
  float shared = 0;
  float squares = 0;
  size_t i = 1;
  for (; i <= term_means_.size(); ++i) shared += a[i] * b[i];
  for (; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return kLevelDeviation * kLevelDeviation + shared +
         kRestDeviation * kRestDeviation * matern(squares);
}

// The timed ones come first.
void EarlyModel::fit(std::span<const Trial> trials, std::span<const Forest::Example> builds) {
  tried_.clear();
  residuals_.clear();
  factor_ = {};
  double fastest = 1e-300;
  double best_belief = 0;
  for (const Trial& trial : trials) {
    const Embedding& own = tried_.emplace_back(embed(trial.features));
    std::vector<double> row;
    row.reserve(tried_.size());
    for (const Embedding& other : tried_) row.push_back(covariance(own, other));
    row.back() += kNoiseVariance;
    factor_.add_row(std::move(row));
    if (!trial.speed) continue;
    fastest = std::max(fastest, *residuals_.insert(residuals_.end(), *trial.speed));
    best_belief = std::max<double>(best_belief, own[0]);
  }
  // How near the optimum the fastest so far is taken to be.
  const double progress =
      std::min(1.0, static_cast<double>(residuals_.size()) / kTrialsToReachTheTop);
  best_speed_ = has_earlier_searches() ? std::max(best_belief, progress * kUsualSpeed)
                                       : std::lerp(kUsualSpeed, 1, progress);
  for (size_t i = 0; i < residuals_.size(); ++i)
    residuals_[i] = residuals_[i] / fastest * best_speed_ - tried_[i][0];
  // The others are taken to come out as expected, which only lowers the doubt around them.
  factor_.solve_lower(residuals_);
  fit_builds(builds);
}

// By ridge regression, towards the usual slope.
void EarlyModel::fit_builds(std::span<const Forest::Example> builds) {
  build_slopes_.clear();
  std::vector<std::vector<double>> rows;
  for (const Forest::Example& build : builds)
    rows.emplace_back(standard_magnitudes(*build.features)).push_back(1);
  if (rows.empty()) return;
  const size_t constant = rows[0].size() - 1;
  Cholesky normal;
  for (size_t i = 0; i <= constant; ++i) {
    std::vector<double> products(i + 1);
    const double firmness = i < constant ? kBuildSlopeFirmness * static_cast<double>(constant) : 0;
    double& side =
        build_slopes_.emplace_back(i < constant ? kBuildSlopeFirmness * kUsualBuildSlope : 0);
    for (size_t at = 0; at < rows.size(); ++at) {
      for (size_t j = 0; j <= i; ++j) products[j] += rows[at][i] * rows[at][j];
      side += rows[at][i] * builds[at].value;
    }
    products[i] += firmness;
    normal.add_row(std::move(products));
  }
  normal.solve_lower(build_slopes_);
  normal.solve_upper(build_slopes_);
}

void EarlyModel::score(Candidate& candidate) const {
  if (candidate.embedding.empty()) candidate.embedding = embed(candidate.features);
  const Embedding& own = candidate.embedding;
  std::vector<double> shared;
  shared.reserve(tried_.size());
  for (const Embedding& other : tried_) shared.push_back(covariance(own, other));
  factor_.solve_lower(shared);
  const double deviation = std::sqrt(std::max(1e-9, covariance(own, own) - dot(shared, shared)));
  constexpr double kLeast = 1e-100;
  candidate.expected_improvement =
      expected_excess(own[0] + dot(residuals_, shared), deviation, best_speed_) + kLeast;
  if (build_slopes_.empty()) return;
  candidate.build_seconds =
      std::exp(build_slopes_.back() + dot(standard_magnitudes(candidate.features), build_slopes_));
}

}  // namespace lwstune::internal::inline tuner
