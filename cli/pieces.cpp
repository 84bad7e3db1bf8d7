#include "cli/pieces.hpp"

namespace truevec::cli {

void Work::deliver(const io::Box& box, const void* values) const {
  stats.finished(Stats::compute);
  result.take(box, values);
  stats.finished(Stats::write);
}

void Work::prepare_inputs_for(const io::Shape& tile) const {
  for (io::Reader& file : files) file.prepare_for(tile);
  stats.finished(Stats::read);
}

Pieces::Pieces(const Work& work, const io::Shape& tile)
    : work_(work),
      bytes_per_index_(work.files.size() * io::size_of(work.plan.input.type)),
      progress_(io::count(work.plan.input.shape) * bytes_per_index_) {
  while (buffers_.size() < work.files.size()) {
    buffers_.emplace_back(work.context, words_for(io::count(tile), work.plan.input.type));
  }
  work.stats.finished(Stats::start);
}

std::array<detail::RawView, 2> Pieces::read(const io::Box& box) {
  work_.stats.finished(Stats::compute);
  progress_.show(done_ * bytes_per_index_);
  std::array<detail::RawView, 2> views;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    views[i] = {buffers_[i].data(), static_cast<std::int64_t>(io::count(box.shape))};
    work_.files[i].read(box, work_.plan.input.order, views[i].data);
  }
  done_ += views[0].size;
  work_.stats.finished(Stats::read);
  return views;
}

}  // namespace truevec::cli
