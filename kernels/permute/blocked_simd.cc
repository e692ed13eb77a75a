#include "kernels/permute/blocked_simd.h"

#include <algorithm>
#include <bit>

#include "base/numbers.h"
#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/permute/blocked_simd.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/cpu/transfers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lwstune::internal::HWY_NAMESPACE {
namespace {

using Bytes = hn::CappedTag<uint8_t, kLine>;
constexpr int64_t kVector = hn::MaxLanes(Bytes());
constexpr int64_t kLanes = kVector / kBlock;
// How much of a tile is filled between two turns of the transfers.
constexpr int64_t kTurn = 512;

using Index = std::array<int64_t, Permutation::kMaxAxes>;

struct Transfers {
  Prefetcher input;
  Drain output;
  int64_t input_lines = 0;  // for each turn
  int64_t output_lines = 0;

  HWY_INLINE void turn() {
    input.advance(input_lines);
    output.advance(output_lines);
  }
};

Index panel_at(const Blocking& b, int64_t panel) {
  Index first{};
  for (size_t i = 0; i < b.axes.size(); ++i) {
    const int64_t count = ceil_div(b.axes[i].extent, b.axes[i].panel);
    first[i] = panel % count * b.axes[i].panel;
    panel /= count;
  }
  return first;
}

HWY_INLINE int64_t moved_back(const BlockedAxis& axis, int64_t index) {
  return std::min(index, axis.extent - axis.tile);
}

HWY_INLINE void start_prefetch(const Blocking& b, const Index& first, Prefetcher& input) {
  int64_t origin = b.origin;
  for (size_t i = 0; i < b.axes.size(); ++i) {
    origin += moved_back(b.axes[i], first[i]) * b.axes[i].in_stride;
  }
  const BlockedAxis& axis = b.axes[b.in_axis];
  const int64_t extent = std::min(axis.panel, axis.extent - moved_back(axis, first[b.in_axis]));
  input.start(origin, b.in_rows, extent * axis.in_stride);
}

// False after the panel's last tile.
HWY_INLINE bool next_tile(const Blocking& b, const Index& first, Index& tile) {
  for (size_t i = 0; i <= b.in_axis; ++i) {
    const BlockedAxis& axis = b.axes[i];
    tile[i] += axis.tile;
    if (tile[i] < std::min(axis.extent, first[i] + axis.panel)) return true;
    tile[i] = first[i];
  }
  return false;
}

// A Filler reorders the tile at an offset of the input into a buffer, in Filler::turns() turns.
template <class Filler>
void write_panels(const Blocking& b, bool stream, const uint8_t* in, uint8_t* out, int64_t begin,
                  int64_t end) {
  // A line on each side takes the excess of vector moves.
  alignas(kLine) std::array<std::array<uint8_t, Blocking::kStageBytes + 2 * kLine>, 2> stages;
  size_t filling = 0;
  int64_t tiles = 1;
  for (const BlockedAxis& axis : b.axes) tiles *= axis.panel / axis.tile;
  const BlockedAxis& in_axis = b.axes[b.in_axis];
  const int64_t in_row_bytes = std::min(in_axis.panel, in_axis.extent) * in_axis.in_stride;
  const int64_t turns = Filler::turns(b);
  Transfers transfers{
      Prefetcher(in), Drain(stream),
      ceil_div(std::ssize(b.in_rows) * (in_row_bytes + kLine), kLine * turns * tiles),
      ceil_div(std::ssize(b.out_rows) * b.out_row_bytes, kLine * turns)};

  Index next = panel_at(b, begin);
  start_prefetch(b, next, transfers.input);
  for (int64_t panel = begin; panel < end; ++panel) {
    const Index first = next;
    transfers.input.advance(INT64_MAX);
    if (panel + 1 < end) {
      next = panel_at(b, panel + 1);
      start_prefetch(b, next, transfers.input);
    }
    Index tile = first;
    do {
      int64_t from = b.origin;
      int64_t to = 0;
      int64_t shared_bytes = 0;
      int64_t shared_rows = 0;
      for (size_t i = 0; i < b.axes.size(); ++i) {
        const BlockedAxis& axis = b.axes[i];
        const int64_t index = moved_back(axis, tile[i]);
        from += index * axis.in_stride;
        to += index * axis.out_stride;
        shared_bytes += (tile[i] - index) * axis.row_bytes;
        shared_rows += (tile[i] - index) * axis.rows;
      }
      uint8_t* stage = stages[filling ^= 1].data() + kLine;
      Filler::fill(b, in, from, stage, transfers);
      transfers.output.start({.from = stage + shared_rows * b.pitch + shared_bytes,
                              .pitch = b.pitch,
                              .to = out + to + shared_bytes,
                              .offsets = std::span(b.out_rows).subspan(shared_rows),
                              .bytes = b.out_row_bytes - shared_bytes});
    } while (next_tile(b, first, tile));
  }
  transfers.output.start({});
  if (stream) hwy::FlushStream();
}

// Copies of a step's loads, for when one would pass the end of the input.
struct SpareLoads {
  HWY_NOINLINE void fill(const Blocking& b, const uint8_t* in, int64_t from,
                         const int64_t* sources) {
    for (int64_t i = 0; i < kLanes * b.side; ++i) {
      offsets[i] = i % b.side * kVector + i / b.side * kBlock;
      copy_clipped(&bytes[offsets[i]], in, from + sources[i], kBlock, b.in_span);
    }
  }

  std::array<uint8_t, kBlock * kVector> bytes;
  std::array<int64_t, kBlock * kLanes> offsets;
};

template <size_t kSide>
struct BlockFiller {
  static constexpr int64_t kStepsInTurn = std::max<int64_t>(1, kTurn / kSide / kVector);
  using Rows = hn::Vec<Bytes>[kSide];

  static int64_t turns(const Blocking& b) { return ceil_div(std::ssize(b.steps), kStepsInTurn); }

  HWY_INLINE static void shuffle(Rows& rows, const std::optional<Blocking::Shuffle>& order) {
    // Cells of one byte are in order already.
    if (kSide == kBlock || !order) return;
    const auto pick = hn::LoadDup128(Bytes(), order->data());
#pragma GCC unroll 8
    for (auto& row : rows) row = hn::TableLookupBytes(row, pick);
  }

  // Block by block, so that the excess of a store lands where a later one goes.
  template <size_t kLane = 0>
  HWY_INLINE static void store_in_order(const Rows& rows, size_t count, uint8_t* to,
                                        const int64_t* offsets) {
#pragma GCC unroll 16
    for (size_t i = 0; i < kSide; ++i) {
      if (i > kSide / 2 && i >= count) break;
      hn::StoreU(block_of<kLane>(Bytes(), rows[i]), hn::Full128<uint8_t>(), to + offsets[i]);
    }
    if constexpr (kLane + 1 < kLanes) store_in_order<kLane + 1>(rows, count, to, offsets + kSide);
  }

  HWY_INLINE static void fill(const Blocking& b, const uint8_t* in, int64_t tile, uint8_t* stage,
                              Transfers& transfers) {
    const int64_t* offsets = b.offsets.data();
    const size_t stored = b.stored;
    SpareLoads spare;
    size_t done = 0;
    for (const BlockStep& step : b.steps) {
      if (done++ % kStepsInTurn == 0) transfers.turn();
      const uint8_t* from = in + tile + step.in;
      const int64_t* loads = offsets + step.loads;
      if (HWY_UNLIKELY(tile + step.reach > b.in_span)) {
        spare.fill(b, in, tile + step.in, loads);
        from = spare.bytes.data();
        loads = spare.offsets.data();
      }
      Rows rows;
      if (kLanes == 1 || step.wide_loads) {
#pragma GCC unroll 16
        for (size_t i = 0; i < kSide; ++i) rows[i] = hn::LoadU(Bytes(), from + loads[i]);
      } else {
#pragma GCC unroll 16
        for (size_t i = 0; i < kSide; ++i) rows[i] = load_blocks(Bytes(), from, loads + i, kSide);
      }
      shuffle(rows, b.before);
      transpose(Bytes(), rows);
      shuffle(rows, b.after);
      uint8_t* to = stage + step.stage;
      const int64_t* stores = offsets + step.stores;
      if (kLanes > 1 && step.wide_stores) {
#pragma GCC unroll 16
        for (size_t i = 0; i < kSide; ++i) {
          if (i > kSide / 2 && i >= stored) break;
          hn::StoreU(rows[i], Bytes(), to + stores[i]);
        }
      } else {
        store_in_order(rows, stored, to, stores);
      }
    }
    const int64_t run = b.run;
    for (const auto [from, to] : b.repairs) {
      if (run == 3) {
        move_short<2>(stage + to, in + tile + from, 3);
      } else {
        std::memcpy(stage + to, in + tile + from, run);
      }
    }
  }
};

// Moves the runs one by one. kWidth is that of gather_runs().
template <int64_t kWidth>
struct RunFiller {
  static int64_t runs_in_turn(const Blocking& b) {
    return round_up(ceil_div(kTurn, b.run), kWidth == 0 ? 1 : 8);
  }
  static int64_t turns(const Blocking& b) {
    return std::ssize(b.row_sources) * ceil_div(std::ssize(b.run_sources), runs_in_turn(b));
  }

  HWY_NOINLINE static void fill_exactly(const Blocking& b, const uint8_t* tile, uint8_t* stage) {
    for (const int64_t row : b.row_sources) {
      for (int64_t i = 0; i < std::ssize(b.run_sources); ++i) {
        std::memcpy(stage + i * b.run, tile + row + b.run_sources[i], b.run);
      }
      stage += b.pitch;
    }
  }

  HWY_INLINE static void fill(const Blocking& b, const uint8_t* in, int64_t tile, uint8_t* stage,
                              Transfers& transfers) {
    const int64_t run = b.run;
    if (tile + b.reach + (kWidth == 0 ? round_up(run, kLine) : kWidth) > b.in_span) {
      return fill_exactly(b, in + tile, stage);
    }
    const int64_t in_turn = runs_in_turn(b);
    const int64_t* const end = b.run_sources.data() + b.run_sources.size();
    for (const int64_t row : b.row_sources) {
      const uint8_t* from = in + tile + row;
      uint8_t* to = stage;
      for (const int64_t* source = b.run_sources.data(); source != end;) {
        transfers.turn();
        const int64_t* const pause = source + std::min(in_turn, end - source);
        to = gather_runs<kWidth>(to, from, source, pause, run, run);
        source = pause;
      }
      stage += b.pitch;
    }
  }
};

int64_t bytes_in_vector() { return kVector; }

BlockedKernel pick_blocked(int64_t side, int64_t run) {
  constexpr std::array<BlockedKernel, 4> kBySide{
      write_panels<BlockFiller<2>>, write_panels<BlockFiller<4>>, write_panels<BlockFiller<8>>,
      write_panels<BlockFiller<16>>};
  if (side != 0) return kBySide[std::bit_width(static_cast<uint64_t>(side)) - 2];
  if (run <= 4) return write_panels<RunFiller<4>>;
  if (run <= 8) return write_panels<RunFiller<8>>;
  if (run <= 16) return write_panels<RunFiller<16>>;
  if (run <= 32) return write_panels<RunFiller<32>>;
  return write_panels<RunFiller<0>>;
}

}  // namespace
}  // namespace lwstune::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lwstune::internal {

HWY_EXPORT(bytes_in_vector);
HWY_EXPORT(pick_blocked);

int64_t vector_bytes() { return HWY_DYNAMIC_DISPATCH(bytes_in_vector)(); }

BlockedKernel blocked_kernel(const Blocking& blocking) {
  return HWY_DYNAMIC_DISPATCH(pick_blocked)(blocking.side, blocking.run);
}

}  // namespace lwstune::internal
#endif
