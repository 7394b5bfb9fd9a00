#pragma once
// Fills lists whose lengths are not known in advance. Call it from *.cu files.

#include <climits>

#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/reduce_list.hpp>
#include <halostep/core/detail/parallel/scan.hpp>
#include <halostep/core/error.hpp>
#include <halostep/solvers/solvation/detail/lists.hpp>

namespace halostep::solvation {

/// Takes the items of one list, or only counts them if it has no memory.
template <class T>
struct ListWriter {
  T* items = nullptr;
  int count = 0;

  HALOSTEP_HOST_DEVICE void add(const T& item) {
    if (items != nullptr) items[count] = item;
    ++count;
  }
};

template <class T, class Producer>
struct ProduceList {
  Producer produce;
  int* starts;
  T* items;  ///< null in the pass that counts

  HALOSTEP_HOST_DEVICE void operator()(int list) const {
    if (items != nullptr && starts[list] == starts[list + 1]) return;
    ListWriter<T> writer{items != nullptr ? items + starts[list] : nullptr};
    produce(list, writer);
    if (items == nullptr) starts[list] = writer.count;
  }
};

struct ListLength {
  const int* lengths;

  HALOSTEP_HOST_DEVICE std::int64_t operator()(int list) const { return lengths[list]; }
};

/// `produce(list, writer)` adds the items of a list. It is called to count them, and again to store
/// them if there are any.
template <class T, class Producer>
Lists<T> make_lists(const Device& device, int count, const Producer& produce) {
  Lists<T> lists{Buffer<int>(device, count + 1), {}};
  int* starts = lists.starts.data();
  for_each_index(device, count, ProduceList<T, Producer>{produce, starts, nullptr});
  if (reduce_list(device, count, std::int64_t{0}, Sum{}, ListLength{starts}) > INT_MAX)
    throw machine_error("a rank's part of the molecule is too large; use more ranks");
  lists.items = Buffer<T>(device, exclusive_scan(device, lists.starts.span()));
  if (lists.total() > 0)
    for_each_index(device, count, ProduceList<T, Producer>{produce, starts, lists.items.data()});
  return lists;
}

}  // namespace halostep::solvation
