// The candidates of all the variants of a user's case.
#pragma once

#include "spec/kernel/kernel_description.h"
#include "spec/kernel/space.h"

namespace lwstune::internal::inline workloads {

class VariantsSpace final : public Space {
 public:
  // Each part is one variant's, and is not empty. The first has the default.
  VariantsSpace(const KernelDescription& description, std::vector<SpacePtr> parts);

  // The description must be for the device that the space was made on.
  static DeviceLimits device_in(const Json& value);
  static SpacePtr from_json(const KernelDescription& description, const Json& value);

  Size size() const override;
  bool contains(const Point& point) const override;
  std::vector<Point> best_guesses() const override;
  std::optional<Point> random(std::mt19937_64& random) const override;
  std::vector<Point> neighbours(const Point& point) const override;
  std::optional<Point> nearest_with_setting(const Point& point) const override;
  void for_each(const std::function<bool(const Point&)>& visit) const override;
  Json to_json() const override;

 private:
  Point joined(size_t part, const Point& point) const;
  Point in_part(const Point& point) const;

  DeviceLimits device_;
  std::vector<SpacePtr> parts_;
  std::vector<std::vector<PathStep>> contexts_;
  std::vector<std::vector<size_t>> places_;  // of each part's parameters in a point
};

}  // namespace lwstune::internal::inline workloads
