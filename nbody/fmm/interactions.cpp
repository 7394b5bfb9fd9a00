#include <halostep/nbody/fmm/interactions.hpp>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/nbody/fmm/downward_pass.hpp>
#include <halostep/nbody/fmm/far_field.hpp>
#include <halostep/nbody/pairs/pair_sums.hpp>

namespace halostep::nbody {

void Interactions::start(const Evaluation& evaluation, const Forest& forest) {
  evaluation_ = evaluation;
  forest_ = forest;
  cells_ = forest.roots.empty() ? 0 : evaluation.targets->size();
  done_ = level_ = 0;
  has_singles_ = false;
  if (cells_ == 0) return;

  transfer(device_, forest.roots.data(), make_room(device_, roots_, forest.roots.size()),
           forest.roots.size() * sizeof(int));
  tally_.reserve(device_, 1);
  for (Buffer<List>* lists : {&lists_.far, &lists_.near, &deferred_})
    make_room(device_, *lists, cells_);
  // Typical needs, with some room for the long lists at the top of a periodic box.
  constexpr int chunks_per_cell = 5;
  constexpr int cells_per_deferred_chunk = 2;
  constexpr int spare_chunks = 256;
  chunks_.rewind();
  chunks_.reserve(device_,
                  chunks_per_cell * std::min(cells_, evaluation.tuning.batch_size) + spare_chunks);
  deferred_chunks_.rewind();
  deferred_chunks_.reserve(device_, cells_ / cells_per_deferred_chunk + spare_chunks);
}

void Interactions::advance(Work& work) {
  const Tree& tree = *evaluation_.targets;
  const Range batch{done_, std::min(cells_ - done_, evaluation_.tuning.batch_size)};
  chunks_.rewind();
  while (done_ < batch.end()) {
    if (done_ == tree.level(level_).end()) ++level_;
    const Range cells{done_, std::min(tree.level(level_).end(), batch.end()) - done_};
    list(tree.targets(), cells, lists_, work);
    done_ = cells.end();
  }
  // These go first because the host must wait for their lists.
  if (finished() && has_singles_) sum_single_targets(work);
  sum(tree.targets(), batch, lists_, evaluation_.locals);
}

void Interactions::list(const TargetView& targets, Range cells, const Lists& lists, Work& work) {
  const ProfileRange range("nbody: dual tree traversal");
  for (;;) {
    zero(device_, tally_.data(), sizeof(Tally));
    Traversal{.acceptance = evaluation_.acceptance,
              .translation_cost = evaluation_.tuning.translation_cost,
              .leaf_size = evaluation_.tuning.target_leaf_size,
              .targets = targets,
              .sizes = evaluation_.sizes,
              .sources = forest_.cells,
              .is_own_tree = forest_.is_own_tree,
              .roots = roots_.data(),
              .root_count = static_cast<int>(forest_.roots.size()),
              .images = evaluation_.images.data(),
              .image_count = static_cast<int>(evaluation_.images.size()),
              .chunks = chunks_.view(),
              .deferred_chunks = deferred_chunks_.view(),
              .far = lists.far.data(),
              .near = lists.near.data(),
              .deferred = deferred_.data(),
              .tally = tally_.data()}
        .run(device_, cells);
    const Tally tally = to_host(device_, tally_.span()).front();
    if (chunks_.fits(tally.chunks) && deferred_chunks_.fits(tally.deferred_chunks)) {
      chunks_.take(tally.chunks);
      deferred_chunks_.take(tally.deferred_chunks);
      work.pairs += static_cast<double>(tally.pairs);
      work.translations += static_cast<double>(tally.translations);
      has_singles_ = has_singles_ || tally.single_targets > 0;
      return;
    }
    chunks_.reserve(device_, tally.chunks);
    deferred_chunks_.reserve(device_, tally.deferred_chunks);
  }
}

void Interactions::sum(const TargetView& targets, Range cells, const Lists& lists,
                       const Expansions& locals) {
  const auto listed = [&](const Buffer<List>& buffer) {
    return InteractionLists{buffer.data(), chunks_.view(), forest_.cells,
                            evaluation_.images.data()};
  };
  {
    const ProfileRange range("nbody: far field");
    const bool is_vector_only = evaluation_.sums.scalars == nullptr;
    const bool omits_constant =
        evaluation_.kernel.is_periodic() && locals.is_single && !is_vector_only;
    translate(device_,
              {evaluation_.kernel, evaluation_.terms, targets.cells, cells, listed(lists.far),
               forest_.multipoles, locals, is_vector_only, omits_constant});
  }
  const ProfileRange range("nbody: near field");
  sum_pairs(device_,
            {evaluation_.kernel, evaluation_.precision, targets, cells, forest_.sources,
             forest_.is_own_tree && !targets.are_single(), evaluation_.sums, listed(lists.near)});
}

void Interactions::sum_single_targets(Work& work) {
  const Tree& tree = *evaluation_.targets;
  const int count = singles_.find(device_, tree, deferred_.data());
  const int kept = chunks_.view().used;
  for (int first = 0; first < count; first += evaluation_.tuning.batch_size) {
    const Range cells{0, std::min(count - first, evaluation_.tuning.batch_size)};
    const TargetView targets = singles_.take(device_, tree, {first, cells.count});
    make_room(device_, single_lists_.far, cells.count);
    make_room(device_, single_lists_.near, cells.count);
    const Expansions locals = evaluation_.locals.in(device_, single_locals_, cells.count);
    zero(device_, locals.data, locals.bytes(cells.count));
    chunks_.rewind(kept);
    list(targets, cells, single_lists_, work);
    sum(targets, cells, single_lists_, locals);
    DownwardPass{evaluation_.kernel, evaluation_.terms, targets, locals, nullptr, evaluation_.sums}
        .run(device_, cells);
  }
}

}  // namespace halostep::nbody
