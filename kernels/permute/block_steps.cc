#include "kernels/permute/block_steps.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/numbers.h"

namespace lwstune::internal {
namespace {

constexpr int64_t kBlockBytes = 16;

// A tile as a stack of matrices, whose columns are neighbours in the input and rows in the buffer.
struct Matrices {
  AxisList columns;
  AxisList rows;
};

int64_t places_along(const AxisList& axes) {
  int64_t places = 1;
  for (const BlockedAxis* axis : axes) places *= axis->tile;
  return places;
}

// An axis in both chains goes to the side that is shorter without it.
Matrices as_matrices(const AxisList& in_chain, const AxisList& out_chain) {
  Matrices m{{in_chain.front()}, {out_chain.front()}};
  const auto extend = [](AxisList& side, const AxisList& chain, const AxisList& other) {
    if (side.size() == chain.size() || std::ranges::count(other, chain[side.size()]) > 0) {
      return false;
    }
    side.push_back(chain[side.size()]);
    return true;
  };
  while ((places_along(m.rows) < places_along(m.columns) && extend(m.rows, out_chain, m.columns)) ||
         extend(m.columns, in_chain, m.rows) || extend(m.rows, out_chain, m.columns)) {
  }
  return m;
}

// A block is `side` loads of `side` cells. A cell is one run, unless a matrix has too few rows or
// columns to fill 16 bytes. Then it is several runs along the other direction.
struct BlockShape {
  int64_t side;
  int64_t rows;
  int64_t columns;
  int64_t cell_rows = 1;
  int64_t cell_columns = 1;
};

std::optional<BlockShape> shape_for(Matrices& m, int64_t run) {
  // Two runs of 5 to 7 bytes fill a block too badly to beat plain moves.
  if (run > 4 && run != 8) return std::nullopt;
  const int64_t square = kBlockBytes / static_cast<int64_t>(std::bit_ceil<uint64_t>(run));
  const int64_t rows = places_along(m.rows);
  const int64_t columns = places_along(m.columns);
  const int64_t narrow = std::min(rows, columns);
  if (narrow >= square) return BlockShape{square, square, square};
  if (narrow < 2) return std::nullopt;

  const auto side = static_cast<int64_t>(std::bit_ceil<uint64_t>(narrow));
  const int64_t cell = kBlockBytes / side / run;
  // A cell's runs must be contiguous on the narrow side too.
  AxisList& wide = rows < columns ? m.columns : m.rows;
  const int64_t stride = rows < columns ? wide[0]->stage_stride : wide[0]->in_stride;
  if (cell > 1) wide.resize(1);
  if ((cell > 1 && stride != narrow * run) || places_along(wide) < side * cell) return std::nullopt;
  return rows < columns ? BlockShape{side, rows, side * cell, 1, cell}
                        : BlockShape{side, side * cell, columns, cell, 1};
}

// The shuffles that gather a load's runs into cells, and pack the transposed cells.
void add_shuffles(Blocking& b, const BlockShape& shape) {
  const int64_t cell_bytes = kBlockBytes / shape.side;
  const auto set = [&](std::optional<Blocking::Shuffle>& shuffle, int64_t to, int64_t from) {
    if (to == from) return;
    if (!shuffle) shuffle = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int64_t i = 0; i < b.run; ++i) (*shuffle)[to + i] = static_cast<uint8_t>(from + i);
  };
  for (int64_t row = 0; row < shape.rows; ++row) {
    for (int64_t column = 0; column < shape.columns; ++column) {
      const int64_t down = row % shape.cell_rows;
      const int64_t across = column % shape.cell_columns;
      const int64_t in_cell = (down + across) * b.run;
      set(b.before, column / shape.cell_columns * cell_bytes + in_cell,
          (down * shape.columns + column) * b.run);
      set(b.after, (across * shape.rows + row) * b.run,
          row / shape.cell_rows * cell_bytes + in_cell);
    }
  }
}

// The offsets of each block's loads and stores, `side` to a block.
struct BlockOffsets {
  std::vector<int64_t> loads;
  std::vector<int64_t> stores;
};

BlockOffsets cut_into_blocks(Blocking& b, const Matrices& m, const BlockShape& shape) {
  AxisList both = m.rows;
  both.insert(both.end(), m.columns.begin(), m.columns.end());
  AxisList stack = axes_except(b, both);
  std::ranges::sort(stack, {}, &BlockedAxis::stage_stride);
  const std::vector<int64_t> stack_in = offsets_along(stack, &Axis::in_stride);
  const std::vector<int64_t> stack_stage = offsets_along(stack, &BlockedAxis::stage_stride);
  const std::vector<int64_t> row_in = offsets_along(m.rows, &Axis::in_stride);
  const std::vector<int64_t> column_stage = offsets_along(m.columns, &BlockedAxis::stage_stride);
  const int64_t down = ceil_div(std::ssize(row_in), shape.rows);
  const int64_t across = ceil_div(std::ssize(column_stage), shape.columns);
  // Blocks follow each other in the direction that more often makes whole vectors of them.
  const bool by_rows = across % 4 == 0 || (down % 4 != 0 && across > down);

  BlockOffsets blocks;
  for (size_t matrix = 0; matrix < stack_in.size(); ++matrix) {
    for (int64_t block = 0; block < down * across; ++block) {
      const int64_t row = std::min((by_rows ? block / across : block % down) * shape.rows,
                                   std::ssize(row_in) - shape.rows);
      const int64_t column = std::min((by_rows ? block % across : block / down) * shape.columns,
                                      std::ssize(column_stage) - shape.columns);
      for (int64_t i = 0; i < shape.side; ++i) {
        const int64_t load = row + std::min(i * shape.cell_rows, shape.rows - shape.cell_rows);
        const int64_t store =
            column + std::min(i * shape.cell_columns, shape.columns - shape.cell_columns);
        blocks.loads.push_back(stack_in[matrix] + row_in[load] + column * b.run);
        blocks.stores.push_back(stack_stage[matrix] + column_stage[store] + row * b.run);
      }
    }
  }
  return blocks;
}

// Each store writes 16 bytes, of which `useful` are output.
void add_repairs(Blocking& b, const std::vector<int64_t>& stores, int64_t useful) {
  std::vector<uint8_t> spoilt(Blocking::kStageBytes + kBlockBytes);
  for (const int64_t store : stores) {
    std::fill_n(&spoilt[store], kBlockBytes, 1);
    std::fill_n(&spoilt[store], useful, 0);
  }
  const AxisList all = axes_except(b, {});
  const std::vector<int64_t> in = offsets_along(all, &Axis::in_stride);
  const std::vector<int64_t> stage = offsets_along(all, &BlockedAxis::stage_stride);
  for (size_t i = 0; i < in.size(); ++i) {
    if (std::count(&spoilt[stage[i]], &spoilt[stage[i] + b.run], 1) > 0) {
      b.repairs.push_back({in[i], stage[i]});
    }
  }
}

void group_into_steps(Blocking& b, const BlockOffsets& blocks, int64_t lanes, bool full_stores) {
  std::map<std::vector<int64_t>, int32_t> known;
  // The offsets of a step from its first one, and whether its blocks lie side by side.
  const auto share = [&](const std::vector<int64_t>& all, int64_t first, bool may_be_wide) {
    std::vector<int64_t> offsets;
    bool wide = may_be_wide;
    for (int64_t i = 0; i < lanes * b.side; ++i) {
      // At the end, the last block stands in for the missing ones.
      const int64_t at = std::min(first + i, std::ssize(all) - b.side + i % b.side);
      offsets.push_back(all[at] - all[first]);
      wide = wide && (i < b.side || offsets[i] == offsets[i - b.side] + kBlockBytes);
    }
    const auto [entry, added] = known.emplace(offsets, static_cast<int32_t>(b.offsets.size()));
    if (added) b.offsets.insert(b.offsets.end(), offsets.begin(), offsets.end());
    return std::pair(entry->second, wide);
  };
  for (int64_t first = 0; first < std::ssize(blocks.loads); first += lanes * b.side) {
    BlockStep step{.in = blocks.loads[first], .stage = blocks.stores[first]};
    std::tie(step.loads, step.wide_loads) = share(blocks.loads, first, true);
    std::tie(step.stores, step.wide_stores) = share(blocks.stores, first, full_stores);
    const auto loads = b.offsets.begin() + step.loads;
    step.reach = step.in + *std::max_element(loads, loads + lanes * b.side) + kBlockBytes;
    b.steps.push_back(step);
  }
}

}  // namespace

AxisList axes_except(Blocking& blocking, const AxisList& excluded) {
  AxisList axes;
  for (BlockedAxis& axis : blocking.axes) {
    if (axis.tile > 1 && std::ranges::count(excluded, &axis) == 0) axes.push_back(&axis);
  }
  return axes;
}

std::vector<int64_t> offsets_along(const AxisList& axes, int64_t BlockedAxis::*stride) {
  std::vector<int64_t> offsets{0};
  for (const BlockedAxis* axis : axes) {
    const size_t inner = offsets.size();
    offsets.resize(inner * axis->tile);
    for (size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + axis->*stride;
  }
  return offsets;
}

bool add_block_steps(Blocking& blocking, const AxisList& in_chain, const AxisList& out_chain,
                     int64_t vector_bytes) {
  Matrices matrices = as_matrices(in_chain, out_chain);
  const std::optional<BlockShape> shape = shape_for(matrices, blocking.run);
  if (!shape) return false;
  blocking.side = shape->side;
  add_shuffles(blocking, *shape);
  const BlockOffsets blocks = cut_into_blocks(blocking, matrices, *shape);
  const int64_t useful = shape->rows * shape->cell_columns * blocking.run;
  blocking.stored = shape->columns / shape->cell_columns;
  group_into_steps(blocking, blocks, vector_bytes / kBlockBytes, useful == kBlockBytes);
  if (useful < kBlockBytes) {
    std::vector<int64_t> stores;
    for (const BlockStep& step : blocking.steps) {
      for (int64_t i = 0; i < vector_bytes / kBlockBytes * shape->side; ++i) {
        if (i % shape->side < blocking.stored) {
          stores.push_back(step.stage + blocking.offsets[step.stores + i]);
        }
      }
    }
    add_repairs(blocking, stores, useful);
  }
  return true;
}

}  // namespace lwstune::internal
