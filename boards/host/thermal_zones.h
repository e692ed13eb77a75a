// The temperature sensors under class/thermal. Some zones give a placeholder in place of a
// measurement, and waiting for one of those to cool would never end. Only the placeholder's exact
// value is passed over, so such a zone counts again as soon as it reads anything else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lwstune::internal::inline boards {

class ThermalZones {
 public:
  explicit ThermalZones(const std::string& sysfs);

  // In degrees Celsius.
  std::optional<double> hottest() const;
  bool past_passive_trip() const;
  // The names of the zones that give a placeholder now.
  std::vector<std::string> passed_over() const;

  // Starts a wait for the board to cool, and follows it.
  void begin_watch();
  void watch();
  // After a long wait, takes for a placeholder what has stood above `celsius` without the least
  // change. Never a processor's own sensor, or the only one. Returns the zones' names.
  std::vector<std::string> pass_over_stuck(double celsius);

 private:
  // Temperatures are in thousandths of a degree.
  struct Zone {
    std::optional<int64_t> raw() const;
    std::optional<int64_t> measured() const;

    std::string name;
    std::string file;
    bool may_be_processor = false;
    std::vector<int64_t> placeholders{};
    int64_t passive_trip = 0;
    std::optional<int64_t> unchanged{};  // since the watch began
  };

  void pass_over_implausible();

  std::vector<Zone> zones_;
};

}  // namespace lwstune::internal::inline boards
