#include <halostep/io/text/line_file.hpp>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/file/text_file.hpp>

namespace halostep {

LineFile::LineFile(const Communicator& comm, int threads, const std::filesystem::path& path,
                   std::optional<char> comment, std::string_view if_binary)
    : comm_(comm), threads_(threads), name_(path.string()), comment_(comment) {
  HALOSTEP_ASSERT(threads_ >= 1);
  comm.collective_try([&] { file_ = MappedFile(path); });
  text_ = file_.text();
  const std::size_t max_length = comm.max(text_.size());
  comm.collective_try(
      [&] { require(text_.size() == max_length, "{} differs between the ranks", name_); });
  index(if_binary);
}

void LineFile::index(std::string_view if_binary) {
  const ProfileRange range("io: index lines");
  // The index then takes a tenth of a byte per record, and a seek passes fewer records than this.
  constexpr int records_per_index_entry = 256;
  const std::size_t end = line_start(text_, comm_.rank() + 1, comm_.size());
  Position at{.bytes = line_start(text_, comm_.rank(), comm_.size())};
  comm_.collective_try([&] {
    require(text_.substr(at.bytes, end - at.bytes).find('\0') == std::string_view::npos,
            "{} is not plain text; {}", name_, if_binary);
    while (at.bytes < end) {
      const Position before = at;
      const std::string_view record = step(at);
      if (record.empty()) continue;
      if (before.records % records_per_index_entry == 0) index_.push_back(before);
      if (record.front() == '$') headings_.push_back(before.records);
    }
  });
  const Offsets records = offsets_of(comm_, at.records);
  const Offsets lines = offsets_of(comm_, at.lines);
  for (Position& entry : index_) {
    entry.records += records[comm_.rank()];
    entry.lines += lines[comm_.rank()];
  }
  for (std::int64_t& heading : headings_) heading += records[comm_.rank()];
  index_ = comm_.all_gather_list(std::move(index_));
  headings_ = comm_.all_gather_list(std::move(headings_));
  records_ = records.back();
}

std::string_view LineFile::step(Position& at) const {
  std::string_view rest = text_.substr(at.bytes);
  const std::string_view line = LineTokens::from_first_word(take_line(rest));
  at.bytes = text_.size() - rest.size();
  ++at.lines;
  if (line.empty() || line.front() == comment_) return {};
  ++at.records;
  return line;
}

LineFile::Position LineFile::seek(std::int64_t index) const {
  HALOSTEP_ASSERT(index >= 0 && index < records_);
  Position at = *std::prev(std::ranges::upper_bound(index_, index, {}, &Position::records));
  while (at.records < index) step(at);
  return at;
}

LineTokens LineFile::next(Position& at) const {
  HALOSTEP_ASSERT(at.records < records_);
  std::string_view line;
  while (line.empty()) line = step(at);
  return {name_, line, at.lines, at.records - 1};
}

LineTokens LineFile::record(std::int64_t index, std::string_view what) const {
  require(records_ > 0, "{} lacks {}", name_, what);
  Position at = seek(std::min(index, records_ - 1));
  LineTokens found = next(at);
  if (index >= records_) found.fail(fmt::format("the file ends here, before {}", what));
  return found;
}

void LineFile::require_whole(Range range, const LineTokens& header, std::string_view nouns) const {
  if (range.count <= records_ - range.first) return;
  record(records_ - 1, {})
      .fail(fmt::format("the file ends here, after {} of the {} {} that line {} promises",
                        records_ - range.first, range.count, nouns, header.line()));
}

std::vector<std::string> LineFile::truncation_warnings() const {
  const LineTokens last = record(records_ - 1, {});
  if (last.rest().end() != text_.end()) return {};
  return {message_at(name_, last.line(),
                     "this last line has no line ending; check that the file is not cut short")};
}

void LineFile::on_threads(const std::function<void(int)>& work) const {
  std::vector<std::exception_ptr> failures(threads_);
#pragma omp parallel for num_threads(threads_)
  for (int thread = 0; thread < threads_; ++thread) {
    try {
      work(thread);
    } catch (...) {
      failures[thread] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

LineFile::Range LineFile::share_of(std::span<const Range> ranges, int thread) const {
  const auto part_of = [](Range whole, int part, int parts) {
    const std::int64_t before = whole.count * part / parts;
    return Range{whole.first + before, whole.count * (part + 1) / parts - before};
  };
  Range all{0, 0};
  for (const Range& range : ranges) all.count += range.count;
  return part_of(part_of(all, comm_.rank(), comm_.size()), thread, threads_);
}

void LineFile::visit(std::span<const Range> ranges, Range share,
                     const std::function<void(LineTokens&)>& visitor) const {
  for (std::int64_t before = 0; const Range& range : ranges) {
    const std::int64_t first = range.first + std::max<std::int64_t>(share.first - before, 0);
    const std::int64_t end = range.first + std::min(share.end() - before, range.count);
    before += range.count;
    if (first >= end) continue;
    for (Position at = seek(first); at.records < end;) {
      LineTokens record = next(at);
      visitor(record);
    }
  }
}

}  // namespace halostep
