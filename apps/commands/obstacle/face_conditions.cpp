#include <halostep/apps/commands/obstacle/face_conditions.hpp>

#include <map>

#include <halostep/core/detail/text/text.hpp>

namespace halostep::obstacle {
namespace {

/// Reads the conditions in turn, and checks each against the grid and the earlier ones.
class FaceConditionReader {
 public:
  FaceConditionReader(ObstacleSettings& settings, Problem& problem)
      : settings_(&settings), problem_(&problem) {}

  void read() {
    read_periodic_axes();
    read_zero_flux();
    const DataByFace flux = read_data(settings_->flux);
    const DataByFace transfer = read_data(settings_->transfer);
    for (int face = 0; face < face_count; ++face) {
      if (zero_flux_[face] || flux.contains(face) || transfer.contains(face))
        set_condition(face, {function_on(face, flux), function_on(face, transfer)});
    }
  }

 private:
  using DataByFace = std::map<int, GridData>;

  static GridFunction function_on(int face, const DataByFace& data) {
    if (!data.contains(face)) return 0.0;
    const GridFunction& function = data.at(face).function;
    const std::optional<double> constant = constant_value(function);
    return constant ? GridFunction(*constant) : function;
  }

  static bool is_same_data(const GridData& a, const GridData& b) {
    const std::optional<double> constant = constant_value(a.function);
    return a.config_text == b.config_text || (constant && constant == constant_value(b.function));
  }

  void read_periodic_axes() {
    problem_->periodic = settings_->periodic.if_given().value_or(Axes{});
    for (int axis = 0; axis < 3; ++axis) {
      if (problem_->periodic[axis]) require_extent(axis, settings_->periodic.setting());
    }
  }

  /// It may name the faces of an axis with one node, through which nothing flows in any case.
  void read_zero_flux() {
    zero_flux_ = settings_->zero_flux.if_given().value_or(Faces{});
    for (int face = 0; face < face_count; ++face) {
      if (zero_flux_[face]) require_face(face, settings_->zero_flux.setting());
    }
  }

  DataByFace read_data(Option<FaceData>& option) const {
    DataByFace by_face;
    for (const Setting& value : option.each()) {
      const FaceData given = parse_face_data(value);
      const GridData data = read_grid_data(option, given.data, problem_->grid.shape);
      for (int face = 0; face < face_count; ++face) {
        if (!given.faces[face]) continue;
        require_room_for_data(face, value);
        const auto [entry, is_new] = by_face.emplace(face, data);
        if (const GridData& first = entry->second;
            !is_new && (value.is_in_memory() || !is_same_data(first, data))) {
          value.fail(fmt::format("{} is given both \"{}\" and \"{}\"; keep one, or add them up",
                                 face_names[face], excerpt(first.config_text),
                                 excerpt(data.config_text)));
        }
      }
    }
    if (option.given()) record(option, by_face);
    return by_face;
  }

  /// Face by face, so that the order in which they were given does not count.
  static void record(AnyOption& option, const DataByFace& by_face) {
    std::vector<std::string> lines;
    for (const auto& [face, data] : by_face)
      lines.push_back(fmt::format("{}={}", face_names[face], data.config_text));
    option.resolve_each(std::move(lines));
    option.identify_by([by_face](const Communicator& comm) {
      std::vector<std::string> texts;
      for (const auto& [face, data] : by_face)
        texts.push_back(fmt::format("{}={}", face_names[face], data.identity(comm)));
      return fmt::format("{}", fmt::join(texts, ";"));
    });
  }

  void require_extent(int axis, const Setting& value) const {
    if (problem_->grid.shape[axis] > 1) return;
    value.fail(fmt::format("the grid is {}, with a single node along {}, so that axis has no faces",
                           shape_text(problem_->grid.shape), "xyz"[axis]));
  }

  void require_face(int face, const Setting& value) const {
    if (face == wall_face && !problem_->level_set)
      value.fail("the wall is the surface of a level set, and there is none; add --level-set");
    if (face != wall_face && problem_->periodic[face / 2]) {
      value.fail(fmt::format("{} can take no condition, because --periodic joins it to {}",
                             face_names[face], face_names[face ^ 1]));
    }
  }

  void require_room_for_data(int face, const Setting& value) const {
    if (face != wall_face) require_extent(face / 2, value);
    require_face(face, value);
    if (zero_flux_[face]) {
      value.fail(
          fmt::format("{} is also in --zero-flux; a face takes only one of the two conditions",
                      face_names[face]));
    }
  }

  /// Problem::zero_flux is faster than a FluxCondition that is zero.
  void set_condition(int face, const FluxCondition& condition) const {
    if (face == wall_face)
      problem_->wall_flux = condition;
    else if (constant_value(condition.flux) == 0.0 && constant_value(condition.transfer) == 0.0)
      problem_->zero_flux[face / 2][face % 2] = true;
    else
      problem_->face_flux[face / 2][face % 2] = condition;
  }

  ObstacleSettings* settings_;
  Problem* problem_;
  Faces zero_flux_;
};

}  // namespace

std::vector<Setting> data_on_faces(const ObstacleSettings& settings) {
  std::vector<Setting> data;
  for (const Option<FaceData>* option : {&settings.flux, &settings.transfer}) {
    for (const Setting& value : option->each()) data.push_back(parse_face_data(value).data);
  }
  return data;
}

void read_face_conditions(ObstacleSettings& settings, Problem& problem) {
  FaceConditionReader(settings, problem).read();
}

}  // namespace halostep::obstacle
