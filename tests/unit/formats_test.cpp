// The samples were written by numpy, h5py, netCDF4, pyarrow, safetensors, zipfile, bgzip and
// SQLite.
#include <gtest/gtest.h>

#include "sync/fates/series.hpp"
#include "sync/formats/glimpse.hpp"
#include "tests/support/files.hpp"
#include "tests/support/fixtures.hpp"

namespace stage::test {
namespace {

Wholeness wholeness_of(std::string_view bytes) { return appearance_of(bytes).wholeness; }

TEST(Formats, AWholeFileIsWholeAndEveryStartOfItIsCut) {
  for (const std::string name :
       {"arrays.npz", "nested.keras", "zip64.pt",    "model.safetensors", "long-header.safetensors",
        "floats.npy", "fortran.npy",  "records.npy", "scalar.npy",        "text.npy",
        "times.npy",  "old.h5",       "latest.h5",   "userblock.h5",      "open-but-flushed.h5",
        "cdf1.nc",    "cdf2.nc",      "cdf5.nc",     "four.nc",           "table.parquet",
        "reads.bgz",  "study.db"}) {
    const std::string bytes = fixture("whole-" + name);
    EXPECT_EQ(wholeness_of(bytes), Wholeness::whole) << name;
    // Fewer bytes than these do not show the format. NetCDF's last may be padding.
    const std::size_t first = name == "userblock.h5" ? 520 : 40;
    const std::size_t padding = name.starts_with("cdf") ? 3 : 0;
    for (std::size_t size = first; size + padding < bytes.size(); ++size)
      ASSERT_EQ(wholeness_of(bytes.substr(0, size)), Wholeness::cut) << name << " at " << size;
  }
}

TEST(Formats, AnHdf5FileThatItsLibraryRefusesIsCut) {
  for (const std::string name : {"old.h5", "latest.h5", "latest-flushed.h5"})
    EXPECT_EQ(wholeness_of(fixture("unclosed-" + name)), Wholeness::cut) << name;
}

TEST(Formats, AnUnknownFormatIsNeverCut) {
  for (const std::string& bytes :
       {std::string(), std::string("PAR1\tX\t2781479\n"), std::string("CDF of the residuals"),
        std::string("SQLite format 3 is what we use"),
        std::string("\x1f\x8b\x08\x08 plain gzip, cut"),
        std::string("\x40\0\0\0\0\0\0\0{\"a\": 1", 15), random_bytes(10'000)})
    EXPECT_EQ(wholeness_of(bytes), Wholeness::unknown) << bytes.substr(0, 20);
}

TEST(Formats, CheckpointsAreKnownByTheirNumberedNames) {
  const auto is_one = [](std::string name) {
    const Kind kind = name.ends_with('/') ? Kind::folder : Kind::file;
    if (kind == Kind::folder) name.pop_back();
    return backup::is_a_checkpoint({"run/" + name, kind}, {});
  };
  for (const char* name :
       {"epoch_7.pt", "Epoch_7.PT", "epoch=3-step=300.ckpt", "checkpoint-500/", "global_step1100/",
        "iter_0005000/", "model_0004999.pth", "checkpoint_12.pth.tar", "ckpt-3.index",
        "weights.03-0.25.h5", "step_100.safetensors", "epoch=3-step=300.ckpt/"})
    EXPECT_TRUE(is_one(name)) << name;
  for (const char* name :
       {"run41/", "frame_0412.nc", "last.ckpt", "checkpoints/", "epoch_7.csv", "sample_0412.pt",
        "timestep_0412.h5", "model-00001-of-00002.safetensors", "checkpoint-500"})
    EXPECT_FALSE(is_one(name)) << name;
}

}  // namespace
}  // namespace stage::test
