#include "tuner/selector/train_network.h"

#include <algorithm>
#include <numeric>

namespace lwstune::internal::inline tuner {
namespace {

constexpr size_t kUnits = ScoreNetwork::kUnits;
constexpr int kTrainingSteps = 4000;
constexpr int kLessonsForAStep = 48;
constexpr float kLearningRate = 0.02F;
// Only the order near the top matters, so a choice with this much loss counts a third as much.
constexpr double kFocus = 0.2;
constexpr double kLeastFocus = 0.05;
// Scores are losses times this, so that rounding the weights costs little.
constexpr double kScoreScale = 4;
// Leaves room for centring the inputs.
constexpr float kLargestTrainedWeight = 12;

// A matrix whose last column is the bias, moved by Adam's rule.
class Layer {
 public:
  Layer(size_t inputs, size_t outputs)
      : weights(outputs, std::vector<float>(inputs + 1)),
        gradient_(weights),
        mean_(weights),
        square_(weights) {}

  float output(size_t row, std::span<const float> inputs) const {
    return std::inner_product(inputs.begin(), inputs.end(), weights[row].begin(),
                              weights[row].back());
  }

  void blame(size_t row, std::span<const float> inputs, float error) {
    for (size_t i = 0; i < inputs.size(); ++i) gradient_[row][i] += error * inputs[i];
    gradient_[row].back() += error;
  }

  void step(float rate) {
    for (size_t row = 0; row < weights.size(); ++row) {
      for (size_t i = 0; i < weights[row].size(); ++i) {
        // Never quite 0, or a dead unit's moments would decay into slow denormals.
        const float gradient = std::exchange(gradient_[row][i], 0) + 1e-12F;
        const float mean = mean_[row][i] += 0.1F * (gradient - mean_[row][i]);
        const float square = square_[row][i] += 0.01F * (gradient * gradient - square_[row][i]);
        weights[row][i] = std::clamp(weights[row][i] - rate * mean / (std::sqrt(square) + 1e-6F),
                                     -kLargestTrainedWeight, kLargestTrainedWeight);
      }
    }
  }

  std::vector<std::vector<float>> weights;

 private:
  std::vector<std::vector<float>> gradient_;
  std::vector<std::vector<float>> mean_;
  std::vector<std::vector<float>> square_;
};

int16_t rounded_weight(double weight) {
  constexpr double kLargest = ScoreNetwork::kLargestWeight;
  return static_cast<int16_t>(
      std::lround(std::clamp(weight * ScoreNetwork::kOne, -kLargest, kLargest)));
}

class Trainer {
 public:
  Trainer(std::vector<SizeInput> inputs, size_t choices, std::span<const Lesson> lessons,
          uint64_t seed)
      : inputs_(std::move(inputs)),
        lessons_(lessons),
        random_(seed),
        values_(lessons.size()),
        hidden_(inputs_.size(), kUnits),
        output_(kUnits, choices) {
    for (const SizeInput& input : inputs_) add_input(input);
    std::normal_distribution<float> start(0, 0.4F);
    for (std::vector<float>& row : hidden_.weights)
      std::ranges::generate(row, [&] { return start(random_); });
  }

  ScoreNetwork run() {
    for (int step = 0; step < kTrainingSteps && !lessons_.empty(); ++step) {
      for (int i = 0; i < kLessonsForAStep; ++i) learn(random_() % lessons_.size());
      const float rate = kLearningRate * (1 - static_cast<float>(step) / kTrainingSteps);
      hidden_.step(rate);
      output_.step(rate);
    }
    return in_integers();
  }

 private:
  // Centred, and of about unit spread.
  void add_input(const SizeInput& input) {
    std::vector<double> raw;
    for (const Lesson& lesson : lessons_)
      raw.push_back(input.of(lesson.sizes) / double{ScoreNetwork::kOne});
    const auto count = static_cast<double>(std::max<size_t>(1, raw.size()));
    const double mean = means_.emplace_back(std::reduce(raw.begin(), raw.end()) / count);
    double variance = 0;
    for (const double value : raw) variance += (value - mean) * (value - mean) / count;
    // Alignment matters less often than the others, and should not drown them at the start.
    const double spread = spreads_.emplace_back(
        input.kind == SizeInput::Kind::kAlignment ? 8 : std::max(1.0, std::sqrt(variance)));
    for (size_t i = 0; i < raw.size(); ++i)
      values_[i].push_back(static_cast<float>((raw[i] - mean) / spread));
  }

  void learn(size_t index) {
    const std::vector<SizeModel::Prediction>& losses = lessons_[index].losses;
    std::array<float, kUnits> units{};
    for (size_t i = 0; i < kUnits; ++i)
      units[i] = std::max(0.0F, hidden_.output(i, values_[index]));
    std::array<double, kMaxChoices> errors{};
    std::array<double, kMaxChoices> focus{};
    double shift = 0;  // common to all, so it changes no order
    double all_focus = 0;
    for (size_t i = 0; i < losses.size(); ++i) {
      errors[i] = output_.output(losses[i].choice, units) - losses[i].loss;
      all_focus += focus[i] = std::exp(-losses[i].loss / kFocus) + kLeastFocus;
      shift += focus[i] * errors[i];
    }
    std::array<float, kUnits> unit_errors{};
    for (size_t i = 0; i < losses.size(); ++i) {
      const auto error = static_cast<float>(focus[i] * (errors[i] - shift / all_focus));
      output_.blame(losses[i].choice, units, error);
      for (size_t unit = 0; unit < kUnits; ++unit)
        unit_errors[unit] += error * output_.weights[losses[i].choice][unit];
    }
    for (size_t i = 0; i < kUnits; ++i) {
      if (units[i] > 0) hidden_.blame(i, values_[index], unit_errors[i]);
    }
  }

  ScoreNetwork in_integers() const {
    constexpr double kBias = double{ScoreNetwork::kBiasInput} / ScoreNetwork::kOne;
    ScoreNetwork network{inputs_};
    for (size_t unit = 0; unit < kUnits; ++unit) {
      double bias = hidden_.weights[unit].back();
      for (size_t i = 0; i < inputs_.size(); ++i) {
        network.hidden[unit][i + 1] = rounded_weight(hidden_.weights[unit][i] / spreads_[i]);
        bias -= means_[i] * network.hidden[unit][i + 1] / ScoreNetwork::kOne;
      }
      network.hidden[unit].front() = rounded_weight(bias / kBias);
    }
    for (const std::vector<float>& weights : output_.weights) {
      auto& row = network.output.emplace_back();
      for (size_t i = 0; i <= kUnits; ++i)
        row[i == kUnits ? 0 : i + 1] =
            rounded_weight(kScoreScale * weights[i] / (i == kUnits ? kBias : 1));
    }
    return network;
  }

  std::vector<SizeInput> inputs_;
  std::span<const Lesson> lessons_;
  std::mt19937_64 random_;
  std::vector<double> means_;
  std::vector<double> spreads_;
  std::vector<std::vector<float>> values_;  // by lesson
  Layer hidden_;
  Layer output_;
};

}  // namespace

ScoreNetwork train_network(std::vector<SizeInput> inputs, size_t choices,
                           std::span<const Lesson> lessons, uint64_t seed) {
  return Trainer(std::move(inputs), choices, lessons, seed).run();
}

}  // namespace lwstune::internal::inline tuner
