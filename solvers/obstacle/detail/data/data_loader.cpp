#include <halostep/solvers/obstacle/detail/data/data_loader.hpp>

namespace halostep::obstacle {

DataLoader::DataLoader(const Problem& problem, const FineGrid& fine_grid)
    : fine_grid_(&fine_grid),
      grid_(problem.grid),
      names_time_(problem.steps.has_value()),
      nan_causes_(nan_causes_of(problem)) {}

/// A formula gives the halo itself, unless that wraps round a periodic axis.
void DataLoader::fill(const Sampler& sampler, double time, const std::vector<Box>& boxes,
                      View<double> to) {
  const Block& block = fine_grid_->block();
  const auto sample = [&](const Box& within) {
    for (const Box& box : boxes) sampler.sample(time, box & within, to);
  };
  if (!sampler.is_stored() && !fine_grid_->is_periodic()) return sample(block.stored);
  fine_grid_->comm().collective_try([&] { sample(block.owned); });
  exchange(to);
}

void DataLoader::exchange(RawView array) {
  if (fine_grid_->comm().size() == 1 && !fine_grid_->is_periodic()) return;
  HaloSetup setup = fine_grid_->setup();
  setup.halo.reach = Halo::Reach::corners;
  setup.element_bytes = array.element_bytes;
  setup.route = HaloRoute::pinned;
  exchanges_.try_emplace(array.element_bytes, setup).first->second.exchange(array);
}

DataChecks DataLoader::checks(double time, std::uint8_t kind) const {
  return {fine_grid_->device(),
          grid_,
          {fine_grid_->unknowns(), fine_grid_->linear_operator().kinds(), kind},
          nan_causes_,
          names_time_ ? std::optional(time) : std::nullopt};
}

DataChecks DataLoader::checks_of_box(double time) const {
  return {fine_grid_->device(),
          grid_,
          {fine_grid_->block().stored, {}, 0},
          nan_causes_,
          names_time_ ? std::optional(time) : std::nullopt};
}

}  // namespace halostep::obstacle
