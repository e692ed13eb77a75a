#include "tests/fake_driver/script.h"

#include <nlohmann/json.hpp>
#include <sched.h>

#include <fstream>

namespace fake {

Script Script::from_environment() {
  const char* text = std::getenv("LWSTUNE_FAKE");
  const auto json = nlohmann::json::parse(text != nullptr ? text : "{}");
  Script script;
  script.driver = json.value("driver", "1.0");
  script.device_version = json.value("device_version", "OpenCL 1.2");
  script.clock = json.value("clock", "");
  script.sleep = json.value("sleep", !script.clock.empty());
  script.lies_from = json.value("lies_from", 0);
  script.wait_ms = json.value("wait_ms", 0);
  script.ends_at = json.value("ends_at", 0);
  script.hangs_at = json.value("hangs_at", 0);
  script.group_limit = json.value("group_limit", 256);
  script.memory_kib = json.value("memory_kib", 256 << 10);
  script.embedded = json.value("embedded", false);
  script.no_device = json.value("no_device", false);
  script.build_ms = json.value("build_ms", 0);
  script.log_ = json.value("log", "");
  script.log_cores_ = json.value("log_cores", false);
  script.landscape_ = std::to_string(json.value("landscape", 0));
  script.ns_ = json.value("ns", 100000.0);
  script.spread_ = json.value("spread", 0.0);
  script.noise_ = json.value("noise", 0.0);
  script.spikes_ = json.value("spikes", 0.0);
  script.ramp_ = json.value("ramp", 0.0);
  script.drop_at_ = json.value("drop_at", 0.0);
  script.random_.seed(json.value("seed", 0));
  for (const auto& rule : json.value("rules", nlohmann::json::array())) {
    script.rules_.push_back({rule.at("when"), rule.value("ns", 0.0), rule.value("fault", "")});
  }
  return script;
}

const Rule* Script::rule_for(const std::string& key) const {
  const std::string padded = " " + key + " ";
  const auto found = std::ranges::find_if(rules_, [&](const Rule& rule) {
    return std::ranges::all_of(rule.when, [&](const std::string& word) {
      return padded.find(" " + word + " ") != std::string::npos;
    });
  });
  return found == rules_.end() ? nullptr : &*found;
}

std::string Script::fault(const std::string& key) const {
  const Rule* rule = rule_for(key);
  return rule != nullptr ? rule->fault : "";
}

double Script::true_ns(const std::string& key) const {
  if (const Rule* rule = rule_for(key); rule != nullptr && rule->ns > 0) return rule->ns;
  // Far below every candidate, so that no search ends early for having reached it.
  if (key.starts_with("copy")) return ns_ / 10;
  return ns_ *
         (1 +
          spread_ * static_cast<double>(std::hash<std::string>()(key + landscape_) % 1000) / 1000);
}

void Script::next_sample() {
  ++samples_;
  factor_ = std::max(0.3, 1 + noise_ * std::normal_distribution()(random_));
  if (std::uniform_real_distribution()(random_) < spikes_) factor_ *= 3;
  if (samples_ < ramp_) factor_ /= 0.5 + 0.5 * samples_ / ramp_;
  if (drop_at_ > 0 && samples_ >= drop_at_) factor_ /= 0.7;
}

void Script::log(const std::string& line) const {
  std::string cores;
  if (cpu_set_t set; log_cores_ && sched_getaffinity(0, sizeof set, &set) == 0) {
    uint64_t mask = 0;
    for (int core = 0; core < 32; ++core) mask |= CPU_ISSET(core, &set) ? uint64_t{1} << core : 0;
    cores = " cores=" + std::to_string(mask);
  }
  if (!log_.empty()) std::ofstream(log_, std::ios::app) << line + cores + "\n";
}

}  // namespace fake
