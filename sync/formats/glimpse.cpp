#include "sync/formats/glimpse.hpp"

#include "sync/formats/bgzf.hpp"
#include "sync/formats/hdf5.hpp"
#include "sync/formats/netcdf.hpp"
#include "sync/formats/npy.hpp"
#include "sync/formats/parquet.hpp"
#include "sync/formats/safetensors.hpp"
#include "sync/formats/sqlite.hpp"
#include "sync/formats/zip.hpp"

namespace stage {
namespace {

// HDF5 comes last, as its mark need not be at the very start.
constexpr std::array kFormats{&formats::zip::kFormat,     &formats::safetensors::kFormat,
                              &formats::npy::kFormat,     &formats::netcdf::kFormat,
                              &formats::parquet::kFormat, &formats::bgzf::kFormat,
                              &sqlite::kFormat,           &formats::hdf5::kFormat};

}  // namespace

Appearance appearance_of(std::string_view content) {
  Glimpse glimpse(content.size());
  glimpse.add(content);
  return glimpse.appearance();
}

Glimpse::Glimpse(std::uint64_t size)
    : size_(size), start_size_(std::min<std::uint64_t>(size, formats::kFirstLook)) {}

void Glimpse::add(std::string_view data) {
  const auto keep = [&](std::string& kept, std::uint64_t from, std::uint64_t size) {
    if (kept.size() < size)
      kept += formats::bytes_at(data, from + kept.size() - position_, size - kept.size());
  };
  if (format_ == nullptr && start_.size() < start_size_) {
    keep(start_, 0, start_size_);
    if (start_.size() == start_size_) plan_for_format();
  }
  keep(start_, 0, start_size_);
  keep(end_, size_ - end_size_, end_size_);
  position_ += data.size();
}

void Glimpse::plan_for_format() {
  const auto* found = std::ranges::find_if(
      kFormats, [this](const formats::Format* format) { return format->recognises(start_); });
  if (found == kFormats.end()) return;
  format_ = *found;
  if (format_->header_size != nullptr)
    start_size_ = std::clamp(format_->header_size(start_), start_size_, size_);
  end_size_ = std::min<std::uint64_t>(format_->trailer_size, size_);
  end_ = formats::bytes_at(start_, size_ - end_size_);
}

Glimpse::Range Glimpse::skip_ahead() {
  if (start_.size() < start_size_) return {position_, start_size_ - start_.size()};
  position_ = size_ - end_size_ + end_.size();
  return {position_, size_ - position_};
}

Appearance Glimpse::appearance() const {
  if (format_ == nullptr || start_.size() < start_size_ || end_.size() < end_size_) return {};
  return {format_->is_cut({start_, end_, size_}) ? Wholeness::cut : Wholeness::whole,
          format_ == &sqlite::kFormat};
}

}  // namespace stage
