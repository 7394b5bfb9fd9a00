#include <halostep/solvers/obstacle/detail/domain/coefficient.hpp>

namespace halostep::obstacle {

Coefficient::Coefficient(DataLoader& loader, GridFunction function)
    : loader_(&loader), sampler_(loader.fine_grid().device(), loader.grid(), std::move(function)) {}

ArrayOrConstant Coefficient::on_nodes(double time) {
  if (const auto value = sampler_.uniform_value(time)) return {{}, *value};
  const FineGrid& fine_grid = loader_->fine_grid();
  const Layout layout = fine_grid.layout();
  if (!sampled_at_)
    fine_grid.comm().collective_try([&] { values_.reserve(fine_grid.device(), layout.size()); });
  if (!sampled_at_ || (depends_on_time() && sampled_at_ != time))
    loader_->fill(sampler_, time, {loader_->grid().nodes()}, layout.view(values_.data()));
  sampled_at_ = time;
  return {layout.view(values_.data())};
}

PointData Coefficient::at_points(double time, std::optional<Box> face) {
  if (const auto value = sampler_.uniform_value(time)) return {{}, {{}, *value}};
  if (!is_stored()) return {sampler_.program(), {}, time};
  if (!face) return {{}, on_nodes(time)};
  const FineGrid& fine_grid = loader_->fine_grid();
  const Box box = *face & fine_grid.block().owned;
  if (!sampled_at_) {
    fine_grid.comm().collective_try([&] {
      values_.reserve(fine_grid.device(), box.size());
      sampler_.sample(time, box, packed_view(values_.data(), box));
    });
  }
  sampled_at_ = time;
  return {{}, {packed_view(values_.data(), box)}};
}

}  // namespace halostep::obstacle
